// The range of a constant, without a copy of it where none is needed.

#ifndef MINMAX_INTERPRETER_CONSTANTRANGE_H
#define MINMAX_INTERPRETER_CONSTANTRANGE_H

#include "minmax/Numerics/Range.h"
#include "mlir/IR/Value.h"

namespace mlir::minmax {

/// Requires `isConstant(value)`.
RangeObserver observeConstant(Value value);

} // namespace mlir::minmax

#endif // MINMAX_INTERPRETER_CONSTANTRANGE_H
