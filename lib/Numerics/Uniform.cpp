#include "minmax/Numerics/Uniform.h"

namespace mlir::minmax {

Uniform Uniform::asymmetric(Range range, Codes codes) {
  range = range.withZero();
  double scale = std::max<double>(range.width() / codes.span(), kMinScale);
  auto zeroPoint =
      codes.min - static_cast<int32_t>(std::nearbyint(range.min / scale));
  return {static_cast<float>(scale), zeroPoint, codes};
}

Uniform Uniform::symmetric(Range range, Codes codes) {
  double scale = range.withZero().magnitude() / codes.max;
  return {std::max(static_cast<float>(scale), kMinScale), 0, codes};
}

} // namespace mlir::minmax
