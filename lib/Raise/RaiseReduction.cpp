#include "Raise.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Interpreter/Evaluator.h"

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
                     const Operand &output, const Coverage &coverage) {
  Operation *combiner = getCombiner(op);
  if (!isa_and_present<arith::AddFOp, arith::MaximumFOp, arith::MaxNumFOp>(
          combiner))
    return {};
  std::optional<Operand> input = describeOperand(op, op->getOpOperand(0));
  if (!input || !llvm::all_of(llvm::seq<int64_t>(op.getNumLoops()),
                              [&](int64_t loop) { return input->uses(loop); }))
    return {};

  SmallVector<int64_t> loopSizes = op.getStaticLoopRanges();
  Window window;
  Shape shape;
  SmallVector<int64_t> cropped;
  Operand pooled;
  for (auto [position, axis, length] :
       llvm::enumerate(input->axes, shapeOf(input->value))) {
    int64_t size = axis.reduction == kNoLoop ? 1 : loopSizes[axis.reduction];
    if (ShapedType::isDynamic(size) && axis.slides())
      return {};
    window.push_back(
        {ShapedType::isDynamic(size) ? WindowAxis::kWholeAxis : size,
         axis.stride, axis.dilation});
    int64_t count = axis.parallel == kNoLoop ? 1 : loopSizes[axis.parallel];
    if (needsCropping(op->getOpOperand(0), static_cast<int64_t>(position), axis,
                      coverage)) {
      cropped.push_back(static_cast<int64_t>(position));
      count = window.back().countPositions(length);
    }
    shape.push_back(count);
    pooled.axes.push_back({axis.parallel});
  }

  bool isSum = isa<arith::AddFOp>(combiner);
  pooled.value =
      isSum ? createWindowOp<SumPoolOp>(b, shape, input->value, window)
            : createWindowOp<MaxPoolOp>(b, shape, input->value, window);
  if (isa<arith::MaxNumFOp>(combiner))
    pooled.value.getDefiningOp<MaxPoolOp>().setIgnoresNaN();
  // Cutting the input instead would keep its padding from folding.
  for (int64_t axis : cropped) {
    int64_t loop = input->axes[axis].parallel;
    pooled.value = takeFirst(b, pooled.value, axis,
                             loop == kNoLoop ? b.getIndexAttr(1)
                                             : getSizeAlong(b, output, loop));
  }
  Value result = regroup(b, pooled, getGroups(output));
  return isSum ? addInit(b, result, output.value)
               : applyFloor(b, result, output.value);
}

} // namespace mlir::minmax
