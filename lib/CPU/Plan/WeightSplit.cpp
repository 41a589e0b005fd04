#include "WeightSplit.h"

namespace mlir::minmax {

bool avoidsSaturation(Operation *anchor) {
  if (auto grouped = dyn_cast<GroupedLinearOp>(anchor))
    return readParameters(grouped).value_or(QuantizedWeights()).format.bits <=
           4;
  std::optional<Layer> layer = Layer::match(anchor);
  return layer && layer->isPerPixel() && layer->groups == 1;
}

WeightSplit::WeightSplit(const Layer &layer, const Microkernel &microkernel)
    : safe(layer.readWeights<int8_t>()) {
  for (int64_t filter = 0; filter < layer.filters; ++filter) {
    llvm::append_range(
        excess, takeExcess(MutableArrayRef(safe).slice(filter * layer.channels,
                                                       layer.channels),
                           microkernel.unroll));
    starts.push_back(static_cast<int32_t>(excess.size()));
  }
}

} // namespace mlir::minmax
