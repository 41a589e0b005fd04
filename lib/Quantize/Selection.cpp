#include "Selection.h"

#include "ForeignOps.h"
#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Numerics/Weights.h"

namespace mlir::minmax {

/// Whether `op` computes a statistic that is then broadcast over a tensor, as
/// in a normalization that was not recognized. Those lose too much in 8 bits.
static bool isNormalizer(Operation *op) {
  if (!isa<MaxPoolOp, SumPoolOp>(op) &&
      !(isa<MapOp>(op) && isa<BlockArgument>(op->getOperand(0))))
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

/// Whether the range of its result shows that a matmul of dynamic depth comes
/// near the limit of 32 bits, where its run-time check would refuse it.
static bool hasLongSums(Operation *op, const Ranges &ranges) {
  constexpr double kMargin = 16;
  auto matmul = dyn_cast<MatmulOp>(op);
  if (!matmul || ShapedType::isStatic(shapeOf(matmul.getLhs()).back()))
    return false;
  Range lhs = ranges.lookup(matmul.getLhs()),
        rhs = ranges.lookup(matmul.getRhs()), sums = ranges.lookup(matmul);
  return !lhs.isEmpty() && !rhs.isEmpty() && !sums.isEmpty() &&
         sums.magnitude() * kMargin >
             lhs.magnitude() * rhs.magnitude() * kMaxByteProducts;
}

static StringRef findOperandObstacle(QuantizableOpInterface op,
                                     const Ranges &ranges, bool needsStats) {
  if (hasLongSums(op, ranges))
    return "a sum of so many products could overflow 32 bits";
  SmallVector<Range> operands = ranges.lookupOperands(op);
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    OperandRole role = op.getOperandRole(index);
    if (isActivation(role)) {
      if (!needsStats)
        continue;
      if (operands[index].isEmpty())
        return "an input has no stats";
      if (role != OperandRole::Mask &&
          operands[index].magnitude() > kMaxMagnitude)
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
  return {};
}

static StringRef findObstacle(QuantizableOpInterface op, const Ranges &ranges) {
  if (StringRef obstacle = findOperandObstacle(op, ranges, true);
      !obstacle.empty())
    return obstacle;
  if (ranges.lookup(op->getResult(0)).isEmpty())
    return "its result has no stats";
  if (ranges.lookup(op->getResult(0)).magnitude() > kMaxMagnitude)
    return "its result's range is beyond 2^60";
  if (isNormalizer(op))
    return "it is part of a normalization";
  return op.findObstacle(ranges.lookupOperands(op));
}

bool commutesWithRounding(QuantizableOpInterface op, const Ranges &ranges) {
  Range result = ranges.lookup(op->getResult(0));
  return !isa<ClampOp>(op) &&
         llvm::all_of(getActivations(op), [&](OpOperand *operand) {
           OperandRole role = op.getOperandRole(operand->getOperandNumber());
           return (role == OperandRole::SharedScale ||
                   role == OperandRole::Rescaled) &&
                  result.withZero().contains(ranges.lookup(operand->get()));
         });
}

void Selection::considerFloatToFloat(QuantizableOpInterface op,
                                     const Ranges &ranges,
                                     const Scheme &scheme) {
  StringRef obstacle = findOperandObstacle(op, ranges, scheme.isStatic());
  if (isa<MatmulOp>(op) && !scheme.roundsActivations()) {
    if (llvm::none_of(op->getOperands(), isConstant))
      return;
    obstacle = "its constant differs along the batch, and so counts as an "
               "activation";
  }
  if (obstacle.empty())
    floatToFloat.push_back(op);
  else
    obstacles[op] = obstacle;
}

Selection::Selection(ArrayRef<QuantizableOpInterface> candidates,
                     const Ranges &ranges, bool integerNorms) {
  auto isAlwaysWorthIt = [](QuantizableOpInterface op) {
    return op.isHeavy() || isa<SoftmaxOp, NormOp>(op);
  };
  // An elementwise op gains nothing from integers next to float ops: it would
  // only add a rounding. So it needs integers on both sides. Moving data is the
  // exception: it is cheaper after the rounding, if that is coming anyway.
  DenseSet<Operation *> movesFloats;
  auto isFloatResult = [&](OpOperand *operand) {
    Value value = operand->get(), source = getCastSource(value);
    Operation *producer = (source ? source : value).getDefiningOp();
    return producer &&
           (!contains(producer) || movesFloats.contains(producer)) &&
           !isConstant(value);
  };
  for (QuantizableOpInterface op : candidates) {
    Scheme scheme = getScheme(op);
    if ((isa<SoftmaxOp, NormOp>(op) && !integerNorms) || scheme.isFloat ||
        op->hasAttr(kKeepFloatAttrName))
      continue;
    if (StringRef obstacle = findForeignObstacle(op, scheme);
        !obstacle.empty()) {
      // A float-to-float scheme leaves all elementwise ops in float.
      if (scheme.isIntegerToInteger() || op.isHeavy())
        obstacles[op] = obstacle;
      continue;
    }
    // Rows of an embedding have no sum in which to take off a zero point.
    if (!scheme.isIntegerToInteger() || (scheme.weights.format.hasZeroPoint() &&
                                         isa<GatherOp>(op) && op.isHeavy())) {
      if (op.isHeavy())
        considerFloatToFloat(op, ranges, scheme);
      continue;
    }
    if (StringRef obstacle = findObstacle(op, ranges); !obstacle.empty()) {
      obstacles[op] = obstacle;
      continue;
    }
    if (!isAlwaysWorthIt(op) && !op->hasAttr(kEvensChannelsAttrName) &&
        llvm::any_of(getActivations(op), isFloatResult)) {
      if (!commutesWithRounding(op, ranges))
        continue;
      movesFloats.insert(op);
    }
    selected.insert(op);
  }
  for (QuantizableOpInterface op : llvm::reverse(candidates)) {
    bool addsRounding = movesFloats.contains(op) &&
                        !llvm::all_of(op->getUsers(), [&](Operation *user) {
                          return contains(user);
                        });
    if (addsRounding || (!isAlwaysWorthIt(op) && feedsOnlyFloatOps(op)))
      selected.erase(op);
  }
}

bool Selection::feedsOnlyFloatOps(Operation *op) const {
  return llvm::none_of(op->getUsers(), [&](Operation *user) {
    bool isCast =
        user->getNumResults() == 1 && getCastSource(user->getResult(0));
    return contains(user) || user->hasTrait<OpTrait::IsTerminator>() ||
           (isCast && !feedsOnlyFloatOps(user));
  });
}

} // namespace mlir::minmax
