#include "Planner.h"

#include "Strips.h"
#include "WeightSplit.h"

namespace mlir::minmax {

const Microkernel &Planner::getMicrokernel(Operation *anchor) const {
  if (!isF32Tensor(anchor->getOperand(0)))
    return isa.int8;
  return hasExactFloats ? kMultiplyAdd : isa.f32;
}

TileShape Planner::chooseTile(Operation *anchor, int64_t rows, int64_t columns,
                              int64_t depth) const {
  TileShape tile =
      TileShape::choose(isa, getMicrokernel(anchor), rows, columns);
  if (!isa.matrix || tile.microkernel.isFloat())
    return tile;
  TileShape blocks = TileShape::choose(isa, *isa.matrix, rows, columns);
  auto estimate = [&](const TileShape &shape) {
    return shape.estimateCycles(rows, columns) *
           static_cast<double>(llvm::divideCeilSigned(guessSize(depth),
                                                      shape.microkernel.depth));
  };
  return estimate(blocks) < estimate(tile) ? blocks : tile;
}

/// Enough rows to hide the latency of a reduction, if they fit the first cache.
static int64_t chooseRowsBand(const Stages &stages) {
  constexpr int64_t kElements = 3072, kMostRows = 16;
  int64_t longest = 1;
  for (const FusedGroup &stage : stages)
    for (int64_t length : shapeOf(stage.result()).take_back())
      longest = std::max(longest,
                         ShapedType::isStatic(length) ? length : int64_t{512});
  return stages.size() == 1
             ? 1
             : std::clamp<int64_t>(kElements / longest, 1, kMostRows);
}

KernelPlan Planner::planMatmul(const Stages &stages) const {
  constexpr int64_t kLoneBand = 48;
  Operation *op = stages.front().anchor;
  ArrayRef<int64_t> lhs = shapeOf(op->getOperand(0)).take_back(2);
  TileShape tile =
      chooseTile(op, lhs[0], shapeOf(op->getResult(0)).back(), lhs[1]);
  return {Algorithm::Matmul, isa, tile,
          roundUp(stages.size() > 1 ? chooseRowsBand(stages) : kLoneBand,
                  tile.rows)};
}

KernelPlan Planner::planGrouped(GroupedLinearOp op, int64_t rows) const {
  const Microkernel &microkernel = !isF32Tensor(op.getInput()) &&
                                           !isa.saturating.empty() &&
                                           avoidsSaturation(op)
                                       ? isa.saturating.back()
                                       : getMicrokernel(op);
  InstructionSet fewer = isa;
  // For the masks, and for bytes that are half used.
  fewer.registers -= isa.registers / 8;
  TileShape tile =
      TileShape::choose(fewer, microkernel, rows, shapeOf(op).back());
  int64_t rowBytes =
      shapeOf(op.getWeight()).back() * microkernel.getOperandBytes();
  int64_t band =
      std::max<int64_t>(isa.cacheBytes() / rowBytes / tile.rows, 4) * tile.rows;
  if (rows > 0)
    band = roundUp(
        llvm::divideCeilSigned(rows, llvm::divideCeilSigned(rows, band)),
        tile.rows);
  return {Algorithm::Grouped, isa, tile, band};
}

KernelPlan Planner::planDepthwise(const Layer &layer) const {
  const Microkernel &microkernel = getMicrokernel(layer.op);
  Strips one(layer.y, microkernel.depth, 1), two(layer.y, microkernel.depth, 2);
  const Strips &strips =
      shapeOf(layer.result())[1] != 1 &&
              two.estimateCost(layer.x) < one.estimateCost(layer.x)
          ? two
          : one;
  // As many channels as leave the weights in half of the registers.
  auto vectors = static_cast<int64_t>(llvm::bit_floor(std::clamp<uint64_t>(
      isa.registers / 2 / (strips.uses.size() * layer.x.size), 1, 4)));
  return {Algorithm::Depthwise,
          isa,
          {microkernel, isa.lanes, strips.height, vectors}};
}

KernelPlan Planner::plan(const Stages &stages) const {
  Algorithm algorithm = getBasicAlgorithm(stages);
  Operation *anchor = stages.front().anchor;
  if (std::optional<Layer> layer = Layer::match(anchor)) {
    if (algorithm == Algorithm::Depthwise)
      return planDepthwise(*layer);
    std::optional<KernelPlan> winograd = planWinograd(*layer);
    return winograd ? *winograd : planDirect(*layer);
  }
  if (algorithm == Algorithm::Matmul)
    return planMatmul(stages);
  if (algorithm == Algorithm::Grouped)
    return planGrouped(
        cast<GroupedLinearOp>(anchor),
        multiplySizes(shapeOf(anchor->getResult(0)).drop_back()));
  return {.algorithm = algorithm, .isa = isa, .band = chooseRowsBand(stages)};
}

} // namespace mlir::minmax
