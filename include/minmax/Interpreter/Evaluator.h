// Evaluates float expressions over constants, without changing the IR.

#ifndef MINMAX_INTERPRETER_EVALUATOR_H
#define MINMAX_INTERPRETER_EVALUATOR_H

#include "minmax/Dialect/Shapes.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::minmax {

/// Whether `value` is a float tensor that `evaluate` can compute.
bool isConstant(Value value);

/// Requires `isConstant(value)`. Axes that are broadcast keep size 1.
HostTensor evaluate(Value value);

/// The same, but in full along the axes where `other` has size 1. A pointwise
/// op on the two then keeps its shape, even if the constant is uniform.
HostTensor evaluateBeside(Value constant, Value other);

/// The same pair for a scalar in the body of `op`, or captured by it. The
/// result has one axis per loop.
bool isConstantInBody(linalg::LinalgOp op, Value scalar);
HostTensor evaluateInBody(linalg::LinalgOp op, Value scalar);

/// Whether `op` is a float matmul or convolution, of any form.
bool sumsFloatProducts(linalg::LinalgOp op);

/// The value of a float scalar computed from constants.
std::optional<float> evaluateScalar(Value scalar);

/// The indices of a gather, if they are constant and in bounds.
std::optional<std::vector<int32_t>> readIndices(GatherOp op);

/// Applies a map of one input to `inputs`, if its body can be interpreted.
std::optional<std::vector<float>> evaluateMap(MapOp op, ArrayRef<float> inputs);

} // namespace mlir::minmax

#endif // MINMAX_INTERPRETER_EVALUATOR_H
