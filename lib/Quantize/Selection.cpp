#include "Selection.h"

#include "ForeignOps.h"
#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Evaluator.h"
#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Numerics/Weights.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::minmax {

/// Scales are products of two ranges at most, and must stay finite.
static constexpr double kMaxMagnitude = 0x1p60;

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

static StringRef findOperandObstacle(QuantizableOpInterface op,
                                     const Ranges &ranges, bool needsStats) {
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

/// Whether `op` only moves values, and they would be rounded alike on both
/// sides.
static bool commutesWithRounding(QuantizableOpInterface op,
                                 const Ranges &ranges) {
  Range result = ranges.lookup(op->getResult(0));
  return !isa<ClampOp>(op) &&
         llvm::all_of(getActivations(op), [&](OpOperand *operand) {
           OperandRole role = op.getOperandRole(operand->getOperandNumber());
           return (role == OperandRole::SharedScale ||
                   role == OperandRole::Rescaled) &&
                  result.withZero().contains(ranges.lookup(operand->get()));
         });
}

void Selection::considerIsolating(QuantizableOpInterface op,
                                  const Ranges &ranges, const Scheme &scheme) {
  StringRef obstacle = findOperandObstacle(op, ranges, scheme.isStatic());
  if (isa<MatmulOp>(op) && !scheme.roundsActivations()) {
    if (llvm::none_of(op->getOperands(), isConstant))
      return;
    obstacle = "its constant differs along the batch, and so counts as an "
               "activation";
  }
  if (obstacle.empty())
    isolated.push_back(op);
  else
    obstacles[op] = obstacle;
}

Selection::Selection(ArrayRef<QuantizableOpInterface> candidates,
                     const Ranges &ranges, bool integerNorms) {
  auto isAlwaysWorthIt = [](QuantizableOpInterface op) {
    return op.isHeavy() || isa<SoftmaxOp, NormOp>(op);
  };
  // A light op gains nothing from integers next to float ops: it would only add
  // a rounding. So it needs integers on both sides. Moving data is the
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
      // A scheme that does not chain leaves all light ops in float.
      if (scheme.chains() || op.isHeavy())
        obstacles[op] = obstacle;
      continue;
    }
    // Rows of an embedding have no sum in which to take off a zero point.
    if (!scheme.chains() || (scheme.weights.format.hasZeroPoint() &&
                             isa<GatherOp>(op) && op.isHeavy())) {
      if (op.isHeavy())
        considerIsolating(op, ranges, scheme);
      continue;
    }
    if (StringRef obstacle = findObstacle(op, ranges); !obstacle.empty()) {
      obstacles[op] = obstacle;
      continue;
    }
    if (!isAlwaysWorthIt(op) &&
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

/// Why a float matmul or convolution was not raised.
static StringRef explainUnraised(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return "it works on buffers, not tensors";
  if (!llvm::all_of(op->getOperands(), isF32Tensor))
    return "its elements are not f32";
  return "it is neither a matmul nor a convolution with a static filter";
}

/// Whether `op` computes a float activation in a way that minmax cannot see
/// into.
static bool isUnknown(Operation *op) {
  return op->getNumResults() != 0 && isF32Tensor(op->getResult(0)) &&
         !isa<QuantizableOpInterface, CallOpInterface, RegionBranchOpInterface>(
             op) &&
         llvm::any_of(op->getOperands(), [](Value operand) {
           return isF32Tensor(operand) && !isConstant(operand) &&
                  !operand.getDefiningOp<tensor::EmptyOp>();
         });
}

std::pair<StringRef, bool> Selection::findHindrance(Operation *op) const {
  if (StringRef obstacle = obstacles.lookup(op); !obstacle.empty())
    return {getCastSource(op->getResult(0)) ? "" : obstacle,
            cast<QuantizableOpInterface>(op).isHeavy()};
  if (auto structured = dyn_cast<linalg::LinalgOp>(op);
      structured && sumsFloatProducts(structured))
    return {explainUnraised(structured), true};
  if (isHeavyTosaOp(op) && isFloatTensor(op->getResult(0).getType()))
    return {"this form of it is not supported", true};
  return {isUnknown(op) && getScheme(op).chains() ? "it has no integer form"
                                                  : "",
          false};
}

/// Why an op that could be quantized was not.
static StringRef explainChoice(QuantizableOpInterface op) {
  Scheme scheme = getScheme(op);
  if (scheme.isFloat)
    return "the options or the recipe say so";
  if (!scheme.chains())
    return "its scheme quantizes only convolutions, matmuls and embeddings, "
           "or only their weights";
  if (isa<SoftmaxOp, NormOp>(op))
    return "integer-norms is off";
  return "it is next to float ops, where integers would only add a rounding";
}

void Selection::explain(Operation *root) const {
  DenseSet<Operation *> alone(isolated.begin(), isolated.end());
  root->walk([&](Operation *op) {
    StringRef reason = findHindrance(op).first;
    auto known = dyn_cast<QuantizableOpInterface>(op);
    if (reason.empty() && known && !contains(op) && !alone.contains(op))
      reason = explainChoice(known);
    if (!reason.empty())
      op->setAttr(kWhyFloatAttrName, StringAttr::get(op->getContext(), reason));
  });
}

LogicalResult Selection::report(Operation *root, bool strict) const {
  bool anyInFloat = false;
  llvm::MapVector<std::pair<OperationName, StringRef>, SmallVector<Location>>
      light;
  root->walk([&](Operation *op) {
    auto [reason, isHeavy] = findHindrance(op);
    if (isHeavy) {
      anyInFloat = true;
      (strict ? emitError(op->getLoc()) : emitWarning(op->getLoc()))
          << "this " << op->getName().stripDialect()
          << " stays in float: " << reason;
    } else if (!reason.empty()) {
      light[{op->getName(), reason}].push_back(op->getLoc());
    }
  });
  for (auto &[kind, places] : light) {
    InFlightDiagnostic remark = emitRemark(places.front())
                                << "this " << kind.first.stripDialect()
                                << " stays in float";
    if (places.size() > 1)
      remark << ", like " << places.size() - 1 << " more";
    remark << ": " << kind.second;
  }
  return failure(strict && anyInFloat);
}

} // namespace mlir::minmax
