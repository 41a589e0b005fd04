// Runs scalar `arith` and `math` ops on arrays of values.

#ifndef MINMAX_LIB_INTERPRETER_SCALARINTERPRETER_H
#define MINMAX_LIB_INTERPRETER_SCALARINTERPRETER_H

#include "mlir/IR/Operation.h"

#include <vector>

namespace mlir::minmax {

/// One scalar at many points. A double holds every supported type exactly.
using Lanes = std::vector<double>;

/// Whether `scalar` depends only on supported ops and on values that
/// `isInput` accepts.
bool canInterpret(Value scalar, function_ref<bool(Value)> isInput);

/// The block arguments and loop indices that `scalar` depends on.
SmallVector<Value> collectInputs(Value scalar);

/// Computes `scalar` at `count` points, given all of `collectInputs`.
Lanes interpret(Value scalar, size_t count, DenseMap<Value, Lanes> known);

} // namespace mlir::minmax

#endif // MINMAX_LIB_INTERPRETER_SCALARINTERPRETER_H
