#include "Layer.h"

#include "minmax/Numerics/Weights.h"

namespace mlir::minmax {

static bool isKnown(Value weight) {
  auto decode = weight.getDefiningOp<DecodeOp>();
  return decode ? readParameters(decode).has_value()
                : getConstantBytes(weight) || hasConstantCodes(weight);
}

std::optional<Layer> Layer::match(Operation *op) {
  if (!isa_and_present<ConvOp, LinearOp>(op) || !isKnown(op->getOperand(1)) ||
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

std::vector<float> Layer::readFloatWeights() const {
  auto decode = op->getOperand(1).getDefiningOp<DecodeOp>();
  std::optional<QuantizedWeights> narrow =
      decode ? readParameters(decode) : std::nullopt;
  if (!narrow)
    return readConstant<float>(op->getOperand(1))
        .value_or(std::vector<float>());
  narrow->codes = readCodes(decode.getCodes());
  return narrow->dequantize();
}

std::vector<int32_t> Layer::foldIntoBias(int32_t zero) const {
  return foldZeroPoint(readWeights<int8_t>(), readBias<int32_t>(), zero);
}

std::vector<Interval> Layer::boundProducts() const {
  std::vector<int8_t> weights = readWeights<int8_t>();
  int64_t low = kInt8Codes.min - zeroPoint, high = kInt8Codes.max - zeroPoint;
  std::vector<Interval> intervals;
  for (int64_t filter = 0; filter < filters; ++filter) {
    int64_t positive = 0, negative = 0;
    for (int8_t weight : ArrayRef(weights).slice(filter * depth(), depth())) {
      positive += std::max<int8_t>(weight, 0);
      negative += std::min<int8_t>(weight, 0);
    }
    intervals.push_back(
        {positive * low + negative * high, positive * high + negative * low});
  }
  return intervals;
}

} // namespace mlir::minmax
