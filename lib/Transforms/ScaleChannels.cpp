#include "ScaleChannels.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Interpreter/Evaluator.h"

namespace mlir::minmax {

static bool commutesWithFactors(Operation *op) {
  return isRelu(op) || isa_and_present<PinOp>(op) ||
         (isReshape(op) && shapeOf(op->getOperand(0)).take_back() ==
                               shapeOf(op->getResult(0)).take_back());
}

Operation *findScalable(Value value, bool mustBeSole) {
  while (commutesWithFactors(value.getDefiningOp())) {
    value = value.getDefiningOp()->getOperand(0);
    if (mustBeSole && !value.hasOneUse())
      return nullptr;
  }
  Operation *op = value.getDefiningOp();
  return isa_and_present<NormOp, LinearOp, ConvOp>(op) &&
                 llvm::all_of(op->getOperands().drop_front(), isConstant)
             ? op
             : nullptr;
}

static HostTensor layAlong(ArrayRef<float> factors, Value like, bool isFirst) {
  HostTensor tensor{Shape(shapeOf(like).size(), 1), factors.vec()};
  (isFirst ? tensor.shape.front() : tensor.shape.back()) =
      static_cast<int64_t>(factors.size());
  return tensor;
}

Value foldFactors(ImplicitLocOpBuilder &b, Value value,
                  ArrayRef<float> factors) {
  Operation *producer = value.getDefiningOp();
  SmallVector<Value> operands(producer->getOperands());
  if (commutesWithFactors(producer)) {
    operands[0] = foldFactors(b, operands[0], factors);
    if (isa<PinOp>(producer))
      return operands[0];
  } else {
    for (Value &constant : llvm::drop_begin(operands))
      constant = createScaled(
          b, constant, layAlong(factors, constant, !isa<NormOp>(producer)));
  }
  return cloneWith(b, producer, operands);
}

Value applyFactors(ImplicitLocOpBuilder &b, Value value,
                   ArrayRef<float> factors) {
  Value product = createScaled(b, value, layAlong(factors, value, false));
  product.getDefiningOp()->setAttr(kKeepFloatAttrName, b.getUnitAttr());
  return product;
}

} // namespace mlir::minmax
