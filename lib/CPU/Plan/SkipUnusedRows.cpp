// A classifier reads one token of a transformer's last layer. The ops that only
// lead there need compute no other.

#include "Layer.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_SKIPUNUSEDROWSPASS
#include "minmax/Passes.h.inc"

namespace {

/// Along `axis`, just the element at `offset` in each run of `period`.
struct Need {
  int64_t axis, period, offset;

  Need along(int64_t other) const { return {other, period, offset}; }
  bool operator==(const Need &other) const {
    return std::tie(axis, period, offset) ==
           std::tie(other.axis, other.period, other.offset);
  }
  RankedTensorType shrink(Value value) const {
    Shape shape(shapeOf(value));
    if (ShapedType::isStatic(shape[axis]))
      shape[axis] /= period;
    return typeOf(value).clone(shape);
  }
};

/// What an op needs of each operand. Null stands for all of it.
using Needs = SmallVector<std::optional<Need>>;

} // namespace

static std::optional<Need> findNeed(tensor::ExtractSliceOp slice) {
  std::optional<Need> need;
  for (auto [axis, size] : llvm::enumerate(shapeOf(slice.getSource())))
    if (size > (need ? need->period : 1) && slice.getStaticSizes()[axis] == 1 &&
        !slice.isDynamicOffset(axis))
      need = {static_cast<int64_t>(axis), size, slice.getStaticOffset(axis)};
  return need;
}

/// The last of `axes` whose size is not 1.
static int64_t findInnermost(ArrayRef<int64_t> axes, Value tensor) {
  while (axes.size() > 1 && shapeOf(tensor)[axes.back()] == 1)
    axes = axes.drop_back();
  return axes.back();
}

/// Null if `op` cannot compute only that much of its result.
static std::optional<Needs> passOn(Operation *op, Need need) {
  Needs needs(op->getNumOperands());
  int64_t fromEnd = typeOf(op->getResult(0)).getRank() - need.axis;
  auto first = [&](bool isPossible, int64_t axis) -> std::optional<Needs> {
    needs.front() = need.along(axis);
    return isPossible ? std::optional(needs) : std::nullopt;
  };
  if (op->hasTrait<Pointwise>() || isa<tensor::ConcatOp>(op)) {
    for (auto [own, operand] : llvm::zip_equal(needs, op->getOperands()))
      if (shapeOf(operand)[need.axis] != 1)
        own = need;
    auto concat = dyn_cast<tensor::ConcatOp>(op);
    return concat && static_cast<int64_t>(concat.getDim()) == need.axis
               ? std::nullopt
               : std::optional(needs);
  }
  return TypeSwitch<Operation *, std::optional<Needs>>(op)
      .Case([&](LinearOp) { return first(fromEnd > 1, need.axis); })
      .Case([&](GroupedLinearOp layer) {
        for (OpOperand *operand :
             {&layer.getInputScaleMutable(), &layer.getInputZeroPointMutable()})
          if (shapeOf(operand->get())[need.axis] != 1)
            needs[operand->getOperandNumber()] = need;
        return first(fromEnd > 1, need.axis);
      })
      .Case([&](MatmulOp) { return first(fromEnd == 2, need.axis); })
      .Case<MaxPoolOp, SumPoolOp, GatherOp>([&](auto) {
        return first(actsAlongRows(op) && fromEnd > 1, need.axis);
      })
      .Case([&](TransposeOp transpose) {
        return first(true, transpose.getPermutation()[need.axis]);
      })
      .Case([&](tensor::CollapseShapeOp collapse) {
        int64_t axis = findInnermost(
            collapse.getReassociationIndices()[need.axis], collapse.getSrc());
        return first(shapeOf(collapse.getSrc())[axis] == need.period, axis);
      })
      .Case([&](tensor::ExpandShapeOp expand) -> std::optional<Needs> {
        for (auto [axis, group] :
             llvm::enumerate(expand.getReassociationIndices()))
          if (findInnermost(group, expand) == need.axis)
            return first(shapeOf(expand)[need.axis] == need.period,
                         static_cast<int64_t>(axis));
        return std::nullopt;
      })
      .Default(std::nullopt);
}

static Value takeSlice(Operation *user, Value value, Need need) {
  ImplicitLocOpBuilder b(user->getLoc(), user);
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(b, b.getLoc(), value),
                            offsets(sizes.size(), b.getIndexAttr(0)),
                            strides(sizes.size(), b.getIndexAttr(1));
  offsets[need.axis] = b.getIndexAttr(need.offset);
  strides[need.axis] = b.getIndexAttr(need.period);
  OpFoldResult &size = sizes[need.axis];
  if (auto dynamic = dyn_cast<Value>(size))
    size = Value(Expr(b, dynamic) / need.period);
  else
    size = b.getIndexAttr(need.shrink(value).getDimSize(need.axis));
  return tensor::ExtractSliceOp::create(b, value, offsets, sizes, strides);
}

static void skipUnusedRows(Block &block) {
  DenseMap<OpOperand *, Need> asked;
  SmallVector<std::pair<Operation *, Need>> shrunk;
  DenseSet<Value> smaller;
  for (Operation &op : llvm::reverse(block)) {
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
      if (std::optional<Need> need = findNeed(slice))
        asked[&slice.getSourceMutable()] = *need;
    if (op.getNumResults() != 1 || op.use_empty() || hasQuantizedType(&op) ||
        !asked.contains(&*op.use_begin()))
      continue;
    Need need = asked.at(&*op.use_begin());
    bool allAgree = llvm::all_of(op.getUses(), [&](OpOperand &use) {
      return asked.contains(&use) && asked.at(&use) == need;
    });
    std::optional<Needs> needs = allAgree ? passOn(&op, need) : std::nullopt;
    if (!needs)
      continue;
    shrunk.emplace_back(&op, need);
    smaller.insert(op.getResult(0));
    for (auto [operand, own] : llvm::zip_equal(op.getOpOperands(), *needs))
      if (own)
        asked[&operand] = *own;
  }

  for (auto [op, need] : shrunk) {
    for (OpOperand &operand : op->getOpOperands())
      if (asked.contains(&operand) && !smaller.contains(operand.get()))
        operand.set(takeSlice(op, operand.get(), asked.at(&operand)));
    RankedTensorType type = need.shrink(op->getResult(0));
    op->getResult(0).setType(type);
    if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
      Shape sizes(expand.getStaticOutputShape());
      sizes[need.axis] = 1;
      expand.setStaticOutputShape(sizes);
    }
    for (Operation *user : op->getUsers()) {
      if (auto slice = dyn_cast<tensor::ExtractSliceOp>(user)) {
        Shape offsets(slice.getStaticOffsets());
        offsets[need.axis] = 0;
        slice.setStaticOffsets(offsets);
      }
    }
  }
}

namespace {
struct SkipUnusedRows : impl::SkipUnusedRowsPassBase<SkipUnusedRows> {
  void runOnOperation() override {
    // Taking the size of a tensor would count as reading all of it.
    resolveSizes(getOperation());
    eraseDeadOps(getOperation());
    getOperation().walk([](Block *block) { skipUnusedRows(*block); });
  }
};
} // namespace

} // namespace mlir::minmax
