#include "minmax/Numerics/Cost.h"

namespace mlir::minmax {

double estimateCost(const LayerSize &layer, const Scheme &s,
                    bool multipliesIntegers) {
  // Even the rows of an embedding that are never read count, for their size.
  double weights =
      layer.weights * kByteCost * (s.isFloat ? 32 : s.weights.format.bits) / 8;
  if (s.isIntegerToInteger() || !layer.isHeavy)
    return layer.multiplyAdds + weights +
           layer.results * (s.isIntegerToInteger() ? kByteCost : kFloatCost);
  if (!multipliesIntegers)
    return 4 * layer.multiplyAdds + weights +
           (layer.results + layer.inputs) * kFloatCost;
  double bytes = s.activations.bits > 8 ? 2 : 1,
         products = layer.weights > 0 ? bytes : bytes * bytes;
  return products * layer.multiplyAdds + weights +
         (layer.results * products +
          layer.inputs * (bytes + (s.isDynamic ? 2 : 1))) *
             kFloatCost;
}

} // namespace mlir::minmax
