#include "Fusion.h"

#include "Layer.h"
#include "minmax/Dialect/Shapes.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {

/// These bound the size of an epilogue, which is emitted several times, and the
/// time to plan a kernel.
static constexpr size_t kMaxGroupSize = 24, kMaxStages = 24;

static bool keepsRows(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>([](auto reshape) {
        auto axes = reshape.getReassociationIndices();
        Type element = getElementTypeOrSelf(reshape.getType());
        return !axes.empty() && axes.back().size() == 1 &&
               element.isIntOrFloat() && element.getIntOrFloatBitWidth() >= 8;
      })
      .Default(false);
}

bool actsAlongRows(Operation *op) {
  auto isLast = [&](uint64_t axis) {
    Type element = getElementTypeOrSelf(op->getResult(0));
    return axis + 1 == shapeOf(op->getResult(0)).size() &&
           (element.isF32() || element.isSignlessInteger(8));
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case<MaxPoolOp, SumPoolOp>([&](auto) {
        return op->getNumOperands() == 1 && !getWindow(op).empty() &&
               reducesRows(op);
      })
      .Case([&](GatherOp gather) {
        return typeOf(gather.getIndices()).getRank() == 1 &&
               isLast(gather.getAxis()) && readIndices(gather) &&
               ShapedType::isStatic(shapeOf(gather.getInput()).back());
      })
      .Case([&](tensor::ConcatOp concat) { return isLast(concat.getDim()); })
      .Default(false);
}

SmallVector<Operation *> FusedGroup::getOps() const {
  SmallVector<Operation *> ops(pointwise);
  if (anchor)
    ops.push_back(anchor);
  return ops;
}

bool FusedGroup::isRowwise() const {
  return anchor ? actsAlongRows(anchor) : !shapeOf(result()).empty();
}

/// Whether a pointwise op repeats `value` along an axis from the first up to
/// the last `kept`.
static bool broadcasts(Operation *op, Value value, size_t kept = 0) {
  return op->hasTrait<Pointwise>() &&
         shapeOf(value).drop_back(kept) !=
             shapeOf(op->getResult(0)).drop_back(kept);
}

static bool isAnchor(Operation *op) {
  if (isa<MaxPoolOp, SumPoolOp>(op) && op->getNumOperands() == 1 &&
      !getWindow(op).empty() && getWindow(op).back().isTrivial())
    return true;
  if (auto grouped = dyn_cast<GroupedLinearOp>(op))
    return readParameters(grouped).has_value();
  return isa<MatmulOp, TransposeOp>(op) || actsAlongRows(op) ||
         Layer::match(op);
}

static SmallVector<FusedGroup> findGroups(Block &block) {
  SmallVector<FusedGroup> groups;
  DenseMap<Operation *, size_t> groupOf;
  for (Operation &op : block) {
    if (hasQuantizedType(&op))
      continue;
    if (op.hasTrait<Pointwise>() || keepsRows(&op))
      groups.push_back({nullptr, {&op}, &op});
    else if (isAnchor(&op))
      groups.push_back({&op, {}, &op});
    else
      continue;
    groupOf[&op] = groups.size() - 1;
  }

  auto mergeIntoUser = [&](FusedGroup &group) {
    Operation *last = group.last;
    if (last->use_empty() || !groupOf.contains(*last->user_begin()))
      return;
    size_t target = groupOf.at(*last->user_begin());
    FusedGroup &user = groups[target];
    bool usersAreInTarget = llvm::all_of(last->getUsers(), [&](Operation *op) {
      return op != user.anchor && !broadcasts(op, group.result()) &&
             groupOf.lookup_or(op, groups.size()) == target;
    });
    if (!usersAreInTarget || (group.anchor && user.anchor) ||
        isa<TransposeOp>(last) ||
        group.pointwise.size() + user.pointwise.size() > kMaxGroupSize)
      return;
    for (Operation *op : group.pointwise)
      groupOf[op] = target;
    llvm::append_range(user.pointwise, group.pointwise);
    if (group.anchor)
      groupOf[user.anchor = group.anchor] = target;
    group = {};
  };
  // Fuse across 32-bit sums first, so that where two anchors meet, the tensor
  // that has to be stored is one of bytes.
  for (bool sumsOnly : {true, false})
    for (FusedGroup &group : llvm::reverse(groups))
      if (group.last &&
          (!sumsOnly || getElementTypeOrSelf(group.result()).isInteger(32)))
        mergeIntoUser(group);

  // A reshape alone needs no code.
  llvm::erase_if(groups, [](const FusedGroup &group) {
    return !group.anchor && llvm::all_of(group.pointwise, isReshape);
  });
  for (FusedGroup &group : groups)
    llvm::sort(group.pointwise, [](Operation *lhs, Operation *rhs) {
      return lhs->isBeforeInBlock(rhs);
    });
  return groups;
}

/// Whether `group` reads results of `stages` row for row, and nothing else
/// needs one of them before it. `placeOf` gives the op at which a fused op is
/// run.
static bool continues(const Stages &stages, const FusedGroup &group,
                      const DenseMap<Operation *, Operation *> &placeOf) {
  const FusedGroup &front = stages.front();
  if (!group.isRowwise() ||
      !(front.isRowwise() || isa_and_present<MatmulOp>(front.anchor)) ||
      stages.size() == kMaxStages)
    return false;
  bool reads = false;
  for (const FusedGroup &stage : stages) {
    for (Operation *user : stage.last->getUsers()) {
      Operation *place = group.last->getBlock()->findAncestorOpInBlock(
          *placeOf.lookup_or(user, user));
      bool isStage = llvm::any_of(
          stages, [&](const FusedGroup &other) { return other.last == place; });
      reads |= place == group.last;
      if (place == group.last
              ? broadcasts(user, stage.result(), 1)
              : !isStage && place && place->isBeforeInBlock(group.last))
        return false;
    }
  }
  return reads;
}

SmallVector<Stages> fuse(Block &block) {
  SmallVector<FusedGroup> groups = findGroups(block);
  DenseMap<Operation *, Operation *> placeOf;
  for (const FusedGroup &group : groups)
    for (Operation *op : group.getOps())
      placeOf[op] = group.last;

  SmallVector<Stages> kernels;
  for (FusedGroup &group : groups) {
    if (kernels.empty() || !continues(kernels.back(), group, placeOf))
      kernels.emplace_back();
    kernels.back().push_back(std::move(group));
  }
  return kernels;
}

} // namespace mlir::minmax
