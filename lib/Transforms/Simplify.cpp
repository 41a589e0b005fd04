#include "Simplify.h"

#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "minmax/Passes.h.inc"

void carryRangeOver(Operation *op) {
  auto before = op->getOperand(0).getDefiningOp<PinOp>();
  if (!before || getRange(before).isEmpty() || getPinAfter(op->getResult(0)))
    return;
  SmallVector<Range> ranges(op->getNumOperands());
  ranges.front() = getRange(before);
  pinValue(op->getResult(0),
           cast<QuantizableOpInterface>(op).inferRange(ranges));
}

/// Values that a clamp discards need no codes, so its producer takes the range
/// of the clamp's result.
static Value dropRangeBeforeClamp(ImplicitLocOpBuilder &, Operation *op) {
  if (!isa<ClampOp>(op))
    return {};
  auto pin = op->getOperand(0).getDefiningOp<PinOp>();
  if (pin && pin->hasOneUse() && pin.getInput().hasOneUse() &&
      isa<OpResult>(pin.getInput())) {
    carryRangeOver(op);
    op->setOperand(0, pin.getInput());
  }
  return {};
}

namespace {
struct Simplify : impl::SimplifyPassBase<Simplify> {
  using Base::Base;

  void runOnOperation() override {
    auto fold = mergeAffines ? foldAndMergeAffines : foldIntoNeighbour;
    // A softmax or norm along an inner axis brings transposes of its own.
    for (auto step :
         {sinkLayoutChange, fold, fuseIntoMap, recognizeNormalization,
          sinkLayoutChange, separateMask, fold, dropRangeBeforeClamp})
      rewriteInOrder(
          getOperation(), [&](ImplicitLocOpBuilder &b, Operation *op) {
            Value result = op->getResult(0);
            bool isFloatActivation = isF32Tensor(result) && !isConstant(result);
            return isFloatActivation ? step(b, op) : Value();
          });
    moveStatsToLayers(getOperation());
  }
};
} // namespace

} // namespace mlir::minmax
