#include "minmax/Numerics/Fidelity.h"

#include "LaneSums.h"

namespace mlir::minmax {

double toDecibels(double share) {
  return std::clamp(-10 * std::log10(share), -kExactDecibels, kExactDecibels);
}

MINMAX_WIDEST_VECTORS
static std::array<double, 4> sumSquares(const float *reference,
                                        const float *values, size_t count) {
  return sumInLanes<4>(count, [&](size_t i) {
    bool counts = std::abs(reference[i]) < HUGE_VALF;
    float wanted = reference[i], found = values[i];
    double x = counts ? wanted : 0, y = counts ? found : 0;
    return std::array{x * x, y * y, (x - y) * (x - y), counts ? 1.0 : 0.0};
  });
}

void Fidelity::observe(llvm::ArrayRef<float> reference,
                       llvm::ArrayRef<float> values) {
  auto [wanted, found, errors, number] =
      sumSquares(reference.data(), values.data(), reference.size());
  merge({wanted, found, errors, number});
}

void Fidelity::merge(const Fidelity &other) {
  expected += other.expected;
  actual += other.actual;
  noise += other.noise;
  count += other.count;
}

double Fidelity::getNoiseShare() const {
  const double most = std::pow(10, kExactDecibels / 10);
  return noise == 0 ? 0 : std::fmin(noise / expected, most);
}

double Fidelity::getCosine() const {
  double cosine =
      (expected + actual - noise) / (2 * std::sqrt(expected * actual));
  return noise == 0 ? 1 : std::isfinite(cosine) ? cosine : 0;
}

} // namespace mlir::minmax
