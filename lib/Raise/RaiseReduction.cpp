#include "Raise.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::minmax {

/// The op that joins the first input to the running first result.
static Operation *getCombiner(linalg::LinalgOp op) {
  Block &body = *op.getBlock();
  Operation *combiner = body.back().getOperand(0).getDefiningOp();
  if (op.getNumDpsInputs() == 0 || !combiner || combiner->getNumOperands() != 2)
    return nullptr;
  bool joinsBoth =
      llvm::is_contained(combiner->getOperands(), body.getArgument(0)) &&
      llvm::is_contained(combiner->getOperands(),
                         body.getArgument(op.getNumDpsInputs()));
  return joinsBoth ? combiner : nullptr;
}

/// `max(maximum, init)`, for the constant that a maximum started from.
static Value applyFloor(ImplicitLocOpBuilder &b, Value maximum, Value init) {
  if (!isConstant(init))
    return {};
  HostTensor floor = evaluate(init);
  if (!floor.isSplat() || std::isnan(floor.values[0]))
    return {};
  if (floor.values[0] <= std::numeric_limits<float>::lowest())
    return maximum;
  return createClamp(b, maximum, floor.values[0], INFINITY);
}

Value raiseReduction(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                     const Operand &output) {
  Operation *combiner = getCombiner(op);
  if (!isa_and_present<arith::AddFOp, arith::MaximumFOp, arith::MaxNumFOp>(
          combiner))
    return {};
  std::optional<Operand> input = describeOperand(op, op->getOpOperand(0));
  if (!input || !llvm::all_of(llvm::seq<int64_t>(op.getNumLoops()),
                              [&](int64_t loop) { return input->uses(loop); }))
    return {};

  SmallVector<int64_t> loopSizes = op.getStaticLoopRanges();
  Shape shape, sizes, strides, dilations, noPadding(input->axes.size());
  Operand pooled;
  for (auto [axis, length] :
       llvm::zip_equal(input->axes, shapeOf(input->value))) {
    int64_t size = axis.reduction == kNoLoop ? 1 : loopSizes[axis.reduction];
    if (ShapedType::isDynamic(size) && axis.slides())
      return {};
    sizes.push_back(ShapedType::isDynamic(size) ? WindowAxis::kWholeAxis
                                                : size);
    strides.push_back(axis.stride);
    dilations.push_back(axis.dilation);
    int64_t count = axis.parallel == kNoLoop ? 1 : loopSizes[axis.parallel];
    if (ShapedType::isDynamic(count) && ShapedType::isStatic(length))
      return {};
    shape.push_back(count);
    pooled.axes.push_back({axis.parallel});
  }

  auto type = typeOf(input->value).clone(shape);
  if (isa<arith::AddFOp>(combiner)) {
    pooled.value = SumPoolOp::create(b, type, input->value, Value(), sizes,
                                     strides, dilations, noPadding, noPadding);
    return addInit(b, regroup(b, pooled, getGroups(output)), output.value);
  }
  pooled.value = MaxPoolOp::create(b, type, input->value, sizes, strides,
                                   dilations, noPadding, noPadding);
  return applyFloor(b, regroup(b, pooled, getGroups(output)), output.value);
}

} // namespace mlir::minmax
