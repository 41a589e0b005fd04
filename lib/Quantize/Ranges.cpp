#include "Ranges.h"

#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/ConstantRange.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/IR/Iterators.h"

namespace mlir::minmax {

SmallVector<QuantizableOpInterface> collectCandidates(Operation *root) {
  SmallVector<QuantizableOpInterface> ops;
  root->walk<WalkOrder::PostOrder, ForwardDominanceIterator<>>(
      [&](QuantizableOpInterface op) {
        if (isF32Tensor(op->getResult(0)) &&
            !typeOf(op->getResult(0)).getEncoding() &&
            !isConstant(op->getResult(0)))
          ops.push_back(op);
      });
  return ops;
}

SmallVector<OpOperand *> getActivations(QuantizableOpInterface op) {
  SmallVector<OpOperand *> activations;
  for (OpOperand &operand : op->getOpOperands())
    if (isActivation(op.getOperandRole(operand.getOperandNumber())))
      activations.push_back(&operand);
  return activations;
}

Ranges Ranges::takePins(Operation *root) {
  Ranges result;
  root->walk([&](PinOp pin) {
    Range &range = result.ranges[unpin(pin)];
    range = range.join(getRange(pin));
    pin.replaceAllUsesWith(pin.getInput());
    pin.erase();
  });
  return result;
}

void Ranges::putPins(Operation *root) const {
  SmallVector<Value> values;
  root->walk([&](Block *block) {
    llvm::append_range(values, block->getArguments());
    for (Operation &op : *block)
      llvm::append_range(values, op.getResults());
  });
  for (Value value : values)
    if (Range range = ranges.lookup(value); !range.isEmpty())
      pinValue(value, range);
}

Range Ranges::lookup(Value value) const {
  if (!isConstant(value))
    return ranges.lookup(value);
  auto [entry, isNew] = constants.try_emplace(value);
  if (isNew) {
    RangeObserver observer = observeConstant(value);
    entry->second = observer.sawNaN ? Range{} : observer.range.madeFinite();
  }
  return entry->second;
}

SmallVector<Range> Ranges::lookupOperands(QuantizableOpInterface op) const {
  SmallVector<Range> operands(op->getNumOperands());
  for (OpOperand *operand : getActivations(op))
    operands[operand->getOperandNumber()] = lookup(operand->get());
  return operands;
}

void Ranges::setIfUnknown(Value value, Range range) {
  if (range.isFinite() && isF32Tensor(value) && ranges.lookup(value).isEmpty())
    ranges[value] = range;
}

Range Ranges::findAddend(Operation *op, OpOperand &product) const {
  if (product.getOperandNumber() != 0 ||
      product.get().getLoc() != op->getLoc() ||
      !isa_and_present<ConvOp, LinearOp, MatmulOp, SumPoolOp>(
          product.get().getDefiningOp()))
    return {};
  if (auto affine = dyn_cast<AffineOp>(op);
      affine && Range{1, 1}.contains(lookup(affine.getScale())))
    return lookup(affine.getShift());
  if (!isa<AddOp>(op))
    return {};
  // Its range may not have been inferred yet.
  Range addend = lookup(op->getOperand(1));
  return addend.isEmpty() ? lookup(skipReshapes<TransposeOp>(op->getOperand(1)))
                          : addend;
}

void Ranges::inferOperands(QuantizableOpInterface op) {
  Range result = lookup(op->getResult(0));
  if (result.isEmpty())
    return;
  for (OpOperand *operand : getActivations(op)) {
    unsigned index = operand->getOperandNumber();
    if (!operand->get().hasOneUse())
      continue;
    // An op that only picks values gives the same result if they saturate
    // first.
    if (llvm::is_contained({OperandRole::SharedScale, OperandRole::Rescaled},
                           op.getOperandRole(index)))
      setIfUnknown(operand->get(), result);
    // A product accumulated onto another tensor has no op to hold its stats.
    else if (Range addend = findAddend(op, *operand); !addend.isEmpty())
      setIfUnknown(operand->get(), result - addend);
  }
}

void Ranges::infer(ArrayRef<QuantizableOpInterface> ops) {
  for (QuantizableOpInterface op : llvm::reverse(ops))
    inferOperands(op);
  for (QuantizableOpInterface op : ops) {
    if (!lookup(op->getResult(0)).isEmpty())
      continue;
    SmallVector<Range> operands = lookupOperands(op);
    if (llvm::none_of(getActivations(op), [&](OpOperand *operand) {
          return operands[operand->getOperandNumber()].isEmpty();
        }))
      setIfUnknown(op->getResult(0), op.inferRange(operands));
  }
}

} // namespace mlir::minmax
