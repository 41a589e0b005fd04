// Embeddings, nearest-neighbour resizing and flips all arrive as a generic that
// reads a tensor from outside at indices of its own.

#include "Raise.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::minmax {

/// The integer operand of `op` whose element `index` is.
static std::optional<Operand> findIndexOperand(linalg::LinalgOp op,
                                               Value index) {
  auto argument = dyn_cast<BlockArgument>(skipIndexCasts(index));
  if (!argument || argument.getOwner() != op.getBlock() ||
      !(argument.getType().isSignlessInteger(32) ||
        argument.getType().isSignlessInteger(64)))
    return std::nullopt;
  std::optional<Operand> operand =
      describeOperand(op, *op.getMatchingOpOperand(argument));
  return operand && !operand->slides() ? operand : std::nullopt;
}

/// The indices as a constant, if they depend only on the loops.
static std::optional<Operand> tabulateIndex(ImplicitLocOpBuilder &b,
                                            linalg::LinalgOp op, Value index,
                                            int64_t size) {
  // The evaluator holds indices as f32.
  constexpr int64_t kMaxExact = int64_t{1} << 24;
  if (ShapedType::isDynamic(size) || size > kMaxExact ||
      !isConstantInBody(op, index))
    return std::nullopt;
  HostTensor table = evaluateInBody(op, index);
  if (!table.isFinite() || !Range{0, static_cast<double>(size - 1)}.contains(
                               Range::of(table.values)))
    return std::nullopt;
  Operand indices;
  Shape shape;
  for (auto [loop, length] : llvm::enumerate(table.shape)) {
    if (length != 1) {
      indices.axes.push_back({static_cast<int64_t>(loop)});
      shape.push_back(length);
    }
  }
  indices.value = createConstant(
      b, shape, std::vector<int32_t>(table.values.begin(), table.values.end()));
  return indices;
}

/// Whether `check` holds of each index that is in bounds for `extract`.
static bool checksBounds(cf::AssertOp check, tensor::ExtractOp extract) {
  using P = arith::CmpIPredicate;
  auto compare = check.getArg().getDefiningOp<arith::CmpIOp>();
  if (!compare)
    return false;
  Value bound = skipIndexCasts(compare.getRhs());
  auto dim = bound.getDefiningOp<tensor::DimOp>();
  for (auto [axis, index, size] :
       llvm::enumerate(extract.getIndices(), shapeOf(extract.getTensor()))) {
    if (skipIndexCasts(index) != skipIndexCasts(compare.getLhs()))
      continue;
    bool isSize =
        getConstantIntValue(bound) == size ||
        (dim && unpin(dim.getSource()) == unpin(extract.getTensor()) &&
         dim.getConstantIndex() == static_cast<int64_t>(axis));
    if (compare.getPredicate() == P::sge
            ? isZeroInteger(bound)
            : isSize &&
                  llvm::is_contained({P::slt, P::ult}, compare.getPredicate()))
      return true;
  }
  return false;
}

static bool onlyChecksBounds(linalg::LinalgOp op, tensor::ExtractOp extract) {
  return llvm::all_of(*op.getBlock(), [&](Operation &inner) {
    auto check = dyn_cast<cf::AssertOp>(inner);
    return check ? checksBounds(check, extract) : isMemoryEffectFree(&inner);
  });
}

Value raiseGather(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                  const Operand &output, const Coverage &coverage) {
  auto extract =
      op.getBlock()->back().getOperand(0).getDefiningOp<tensor::ExtractOp>();
  if (!extract || !op.isAllParallelLoops() ||
      !isF32Tensor(extract.getTensor()) ||
      extract.getTensor().getParentBlock() == op.getBlock() ||
      !onlyChecksBounds(op, extract))
    return {};

  // Last axis first, so that a gather leaves the axes before it in place.
  Operand gathered{extract.getTensor(), {}};
  Shape loopSizes = op.getStaticLoopRanges();
  for (int64_t axis = typeOf(gathered.value).getRank(); axis-- > 0;) {
    Value index = extract.getIndices()[axis];
    int64_t size = shapeOf(gathered.value)[axis];
    SmallVector<Access> axes;
    if (std::optional<int64_t> loop = coverage.findLoopAlong(extract, axis)) {
      axes.push_back({*loop});
    } else {
      std::optional<Operand> indices = findIndexOperand(op, index);
      if (!indices)
        indices = tabulateIndex(b, op, index, size);
      if (!indices)
        return {};
      gathered.value = createGather(b, gathered.value, indices->value, axis);
      axes = indices->axes;
    }
    if (llvm::any_of(axes, [&](Access a) {
          return a.loop() != kNoLoop && gathered.uses(a.loop());
        }))
      return {};
    gathered.axes.insert(gathered.axes.begin(), axes.begin(), axes.end());
  }
  for (auto [loop, size] : llvm::enumerate(loopSizes))
    if (size != 1 && !gathered.uses(static_cast<int64_t>(loop)))
      return {};
  return regroup(b, gathered, getGroups(output));
}

} // namespace mlir::minmax
