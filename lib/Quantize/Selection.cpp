#include "Selection.h"

#include "minmax/Dialect/Evaluator.h"
#include "minmax/Numerics/Weights.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::minmax {

/// Scales are products of two ranges at most, and must stay finite.
static constexpr double kMaxMagnitude = 0x1p60;

/// Whether `op` is a reduction whose result is broadcast back over a tensor, as
/// in softmax and layer norm. Those lose too much in 8 bits.
static bool isNormalizer(Operation *op) {
  if (!isa<MaxPoolOp, SumPoolOp>(op))
    return false;
  constexpr size_t kMaxSearch = 32;
  SetVector<Value> reached;
  reached.insert(op->getResult(0));
  for (size_t i = 0; i < std::min(reached.size(), kMaxSearch); ++i) {
    for (Operation *user : reached[i].getUsers()) {
      auto next = dyn_cast<QuantizableOpInterface>(user);
      if (!next || next.isHeavy())
        continue;
      if (user->hasTrait<Pointwise>() &&
          shapeOf(reached[i]) != shapeOf(user->getResult(0)))
        return true;
      reached.insert(user->getResult(0));
    }
  }
  return false;
}

static StringRef findObstacle(QuantizableOpInterface op, const Ranges &ranges) {
  SmallVector<Range> operands = ranges.lookupOperands(op);
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    OperandRole role = op.getOperandRole(index);
    if (isActivation(role)) {
      if (operands[index].isEmpty())
        return "an input has no stats";
      if (operands[index].magnitude() > kMaxMagnitude)
        return "an input's range is beyond 2^60";
    } else if (role != OperandRole::Parameter) {
      if (!isConstant(operand))
        return "its weight or bias is not a constant";
      if (!(ranges.lookup(operand).magnitude() <= kMaxMagnitude))
        return "its weight or bias holds NaN or a value beyond 2^60";
      if (countElements(shapeOf(operand).drop_front()) > kMaxReduction)
        return "a sum of so many products could overflow 32 bits";
    }
  }
  if (ranges.lookup(op->getResult(0)).isEmpty())
    return "its result has no stats";
  if (isNormalizer(op))
    return "it is part of a normalization";
  return op.findObstacle(operands);
}

Selection::Selection(ArrayRef<QuantizableOpInterface> candidates,
                     const Ranges &ranges) {
  // A light op gains nothing from integers next to float ops: it would only add
  // a rounding. So it needs integers on both sides.
  auto isFloatResult = [&](OpOperand *operand) {
    Operation *producer = operand->get().getDefiningOp();
    return producer && !contains(producer) && !isConstant(operand->get());
  };
  for (QuantizableOpInterface op : candidates) {
    if (StringRef obstacle = findObstacle(op, ranges); !obstacle.empty())
      obstacles[op] = obstacle;
    else if (op.isHeavy() || llvm::none_of(getActivations(op), isFloatResult))
      selected.insert(op);
  }
  for (QuantizableOpInterface op : llvm::reverse(candidates))
    if (!op.isHeavy() && feedsOnlyFloatOps(op))
      selected.erase(op);
}

bool Selection::feedsOnlyFloatOps(Operation *op) const {
  return llvm::none_of(op->getUsers(), [&](Operation *user) {
    return contains(user) || user->hasTrait<OpTrait::IsTerminator>();
  });
}

/// Why a linalg op was not raised, if it is a float matmul or convolution.
static StringRef explainUnraised(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0 || op.getNumDpsInputs() < 2 ||
      op.getBlock()->getOps<arith::MulFOp>().empty())
    return {};
  if (!op.hasPureTensorSemantics())
    return "it works on buffers, not tensors";
  if (!llvm::all_of(op->getOperands(), isF32Tensor))
    return "its elements are not f32";
  return "it is neither a matmul nor a 1-D or 2-D convolution with a static "
         "filter";
}

LogicalResult Selection::report(Operation *root, bool strict) const {
  bool anyInFloat = false;
  root->walk([&](Operation *op) {
    StringRef reason;
    if (auto structured = dyn_cast<linalg::LinalgOp>(op))
      reason = explainUnraised(structured);
    else if (auto known = dyn_cast<QuantizableOpInterface>(op);
             known && known.isHeavy())
      reason = obstacles.lookup(op);
    if (reason.empty())
      return;
    anyInFloat = true;
    (strict ? emitError(op->getLoc()) : emitWarning(op->getLoc()))
        << "this " << op->getName().stripDialect()
        << " stays in float: " << reason;
  });
  return failure(strict && anyInFloat);
}

} // namespace mlir::minmax
