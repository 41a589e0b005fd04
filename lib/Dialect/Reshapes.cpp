#include "minmax/Dialect/Reshapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::minmax {

bool isReshape(Operation *op) {
  return isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                         tensor::ReshapeOp>(op) &&
         isa<RankedTensorType>(op->getOperand(0).getType());
}

Value createReshape(ImplicitLocOpBuilder &b, Value value,
                    ArrayRef<int64_t> shape) {
  RankedTensorType from = typeOf(value), to = from.clone(shape);
  if (to.getNumDynamicDims() > 1 ||
      from.getNumDynamicDims() != to.getNumDynamicDims())
    return {};
  if (from == to)
    return value;
  if (auto groups = getReassociationIndicesForReshape(from, to)) {
    if (from.getRank() > to.getRank())
      return tensor::CollapseShapeOp::create(b, to, value, *groups);
    return tensor::ExpandShapeOp::create(b, to, value, *groups);
  }
  int64_t count =
      from.hasStaticShape() ? from.getNumElements() : ShapedType::kDynamic;
  return createReshape(b, createReshape(b, value, count), shape);
}

} // namespace mlir::minmax
