#include "Layer.h"

#include "minmax/Numerics/Weights.h"

namespace mlir::minmax {

std::optional<Layer> Layer::match(Operation *op) {
  if (!isa_and_present<ConvOp, LinearOp>(op) ||
      !getConstantBytes(op->getOperand(1)) ||
      !getConstantBytes(op->getOperand(2)))
    return std::nullopt;
  Layer layer{op};
  layer.filters = shapeOf(op->getOperand(1)).front();
  if (auto conv = dyn_cast<ConvOp>(op)) {
    Window window = getWindow(conv);
    layer.y = window[1];
    layer.x = window[2];
    layer.groups = getGroupCount(conv);
    layer.zeroPoint = conv.getInputZeroPoint();
  } else {
    layer.zeroPoint = cast<LinearOp>(op).getInputZeroPoint();
  }
  layer.channels = shapeOf(op->getOperand(1)).back() * layer.groups;
  return layer;
}

std::vector<int32_t> Layer::foldIntoBias(int32_t zero) const {
  return foldZeroPoint(readWeights<int8_t>(), readBias<int32_t>(), zero);
}

std::vector<int64_t> Layer::boundSums() const {
  std::vector<int8_t> weights = readWeights<int8_t>();
  int32_t reach =
      std::max(kInt8Codes.max - zeroPoint, zeroPoint - kInt8Codes.min);
  std::vector<int64_t> bounds;
  for (int32_t bias : readBias<int32_t>())
    bounds.push_back(accumulatorBound(
        ArrayRef(weights).slice(bounds.size() * depth(), depth()), bias,
        reach));
  return bounds;
}

} // namespace mlir::minmax
