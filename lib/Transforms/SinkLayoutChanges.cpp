// Raising puts a transpose on each side of a convolution. Sinking the one after
// it brings it to the next one, where they cancel.

#include "Simplify.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Evaluator.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::minmax {

static Value mergePins(PinOp outer, PinOp inner) {
  setRange(inner, getRange(inner).join(getRange(outer)));
  Shape probes(inner.getProbes().value_or(ArrayRef<int64_t>()));
  llvm::append_range(probes, outer.getProbes().value_or(ArrayRef<int64_t>()));
  if (!probes.empty())
    inner.setProbes(probes);
  return inner;
}

/// Pins `input` as `pin` does its own, which holds the same values.
static Value movePin(ImplicitLocOpBuilder &b, PinOp pin, Value input) {
  if (auto existing = input.getDefiningOp<PinOp>())
    return mergePins(pin, existing);
  return cloneWith(b, pin, input, shapeOf(input));
}

//===----------------------------------------------------------------------===//
// Transposes
//===----------------------------------------------------------------------===//

static bool hasLayout(Operation *op) {
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return slice.getDroppedDims().none();
  return op->hasTrait<Pointwise>() ||
         isa<PinOp, PadOp, MaxPoolOp, SumPoolOp, tensor::ConcatOp>(op);
}

/// A transpose that `op` could do without. One of a broadcast operand is
/// cheaper than one of the result.
static TransposeOp findTranspose(Operation *op) {
  for (Value operand : op->getOperands()) {
    auto transpose = operand.getDefiningOp<TransposeOp>();
    if (transpose && !isConstant(operand) &&
        (!op->hasTrait<Pointwise>() ||
         shapeOf(operand) == shapeOf(op->getResult(0))))
      return transpose;
  }
  return {};
}

static Value sinkTranspose(ImplicitLocOpBuilder &b, Operation *op,
                           ArrayRef<int64_t> permutation) {
  Shape inverse = invertPermutationVector(permutation);
  auto undo = [&](auto values) { return applyPermutation(values, inverse); };
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    operands.push_back(
        isF32Tensor(operand) ? createTranspose(b, operand, inverse) : operand);

  Value result;
  if (auto pin = dyn_cast<PinOp>(op))
    result = movePin(b, pin, operands[0]);
  else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    result = tensor::ExtractSliceOp::create(
        b, operands[0], undo(slice.getMixedOffsets()),
        undo(slice.getMixedSizes()), undo(slice.getMixedStrides()));
  else
    result = cloneWith(b, op, operands, undo(shapeOf(op->getResult(0))));

  Operation *copy = result.getDefiningOp();
  if (isa<MaxPoolOp, SumPoolOp>(op))
    setWindow(copy, undo(getWindow(op)));
  if (auto pad = dyn_cast<PadOp>(copy)) {
    pad.setLow(undo(pad.getLow()));
    pad.setHigh(undo(pad.getHigh()));
  }
  if (auto concat = dyn_cast<tensor::ConcatOp>(copy))
    concat.setDim(permutation[concat.getDim()]);
  return createTranspose(b, result, permutation);
}

//===----------------------------------------------------------------------===//
// Reshapes
//===----------------------------------------------------------------------===//

static Operation *getReshape(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op)
             ? op
             : nullptr;
}

/// The start of a chain of reshapes that ends with the shape it began with.
static Value cancelReshapes(Operation *op) {
  RankedTensorType type = typeOf(op->getResult(0));
  // One dynamic size follows from the number of elements.
  if (type.getNumDynamicDims() > 1)
    return {};
  constexpr int kMaxChain = 8;
  for (int step = 0; op && step < kMaxChain; ++step) {
    if (op->getOperand(0).getType() == type)
      return op->getOperand(0);
    op = getReshape(op->getOperand(0));
  }
  return {};
}

/// Applies a pin or a unary op before the reshapes of its input, next to the op
/// that it may fold into.
static Value sinkReshapes(ImplicitLocOpBuilder &b, Operation *op) {
  SmallVector<Operation *> reshapes;
  Value source = op->getOperand(0);
  while (getReshape(source) && (source.hasOneUse() || isa<PinOp>(op))) {
    reshapes.push_back(getReshape(source));
    source = reshapes.back()->getOperand(0);
  }
  if (reshapes.empty() || shapeOf(source).empty() ||
      shapeOf(op->getOperand(0)) != shapeOf(op->getResult(0)))
    return {};

  SmallVector<Value> operands{source};
  for (Value operand : op->getOperands().drop_front()) {
    if (!isConstant(operand))
      return {};
    HostTensor constant = evaluate(operand);
    auto count = static_cast<int64_t>(constant.values.size());
    if (!constant.isSplat() &&
        (!constant.isPerChannel() || shapeOf(source).back() != count))
      return {};
    constant.shape.assign(shapeOf(source).size(), 1);
    constant.shape.back() = count;
    operands.push_back(createConstant(b, constant));
  }

  Value result = isa<PinOp>(op) ? movePin(b, cast<PinOp>(op), source)
                                : cloneWith(b, op, operands, shapeOf(source));
  for (Operation *reshape : llvm::reverse(reshapes)) {
    Operation *copy = b.clone(*reshape);
    copy->setOperand(0, result);
    result = copy->getResult(0);
  }
  return result;
}

Value sinkLayoutChange(ImplicitLocOpBuilder &b, Operation *op) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return transpose.getInput().getDefiningOp<TransposeOp>()
               ? createTranspose(b, transpose.getInput(),
                                 transpose.getPermutation())
               : Value();
  if (getReshape(op->getResult(0)))
    return cancelReshapes(op);
  if (!hasLayout(op))
    return {};
  if (auto pin = dyn_cast<PinOp>(op); pin && unpin(pin) != pin.getInput())
    return movePin(b, pin, pin.getInput());
  if (TransposeOp transpose = findTranspose(op))
    return sinkTranspose(b, op, transpose.getPermutation());
  if (isa<PinOp, AffineOp, ClampOp, MapOp>(op))
    return sinkReshapes(b, op);
  return {};
}

} // namespace mlir::minmax
