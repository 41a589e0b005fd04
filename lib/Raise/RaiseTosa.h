// One function per family of float TOSA ops. Each returns what replaces the
// op's result, or null. Ops that a failed attempt leaves behind are dead.

#ifndef MINMAX_LIB_RAISE_RAISETOSA_H
#define MINMAX_LIB_RAISE_RAISETOSA_H

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Reshapes.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace mlir::minmax {

/// Convolutions, matmuls, pools and reductions.
Value raiseTosaWindow(ImplicitLocOpBuilder &b, Operation *op);

/// Arithmetic, clamps and functions of single elements.
Value raiseTosaElementwise(ImplicitLocOpBuilder &b, Operation *op);

/// The one value of a float tensor that is constant throughout.
std::optional<float> getUniformValue(Value value);

} // namespace mlir::minmax

#endif // MINMAX_LIB_RAISE_RAISETOSA_H
