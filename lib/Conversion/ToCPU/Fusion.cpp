#include "Fusion.h"

#include "minmax/Dialect/Shapes.h"

namespace mlir::minmax {

/// Bounds the size of an epilogue, which is emitted several times.
static constexpr size_t kMaxGroupSize = 24;

SmallVector<FusedGroup> fuse(Block &block,
                             function_ref<bool(Operation *)> isAnchor) {
  SmallVector<FusedGroup> groups;
  DenseMap<Operation *, size_t> groupOf;
  for (Operation &op : block) {
    if (op.hasTrait<Pointwise>() && !hasQuantizedType(&op))
      groups.push_back({nullptr, {&op}, &op});
    else if (!hasQuantizedType(&op) && isAnchor(&op))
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
      return op != user.anchor &&
             groupOf.lookup_or(op, groups.size()) == target;
    });
    if (!usersAreInTarget || (group.anchor && user.anchor) ||
        shapeOf(last->getResult(0)) != shapeOf(user.last->getResult(0)) ||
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
          (!sumsOnly ||
           getElementTypeOrSelf(group.last->getResult(0)).isInteger(32)))
        mergeIntoUser(group);

  llvm::erase_if(groups, [](const FusedGroup &group) { return !group.last; });
  for (FusedGroup &group : groups)
    llvm::sort(group.pointwise, [](Operation *lhs, Operation *rhs) {
      return lhs->isBeforeInBlock(rhs);
    });
  return groups;
}

} // namespace mlir::minmax
