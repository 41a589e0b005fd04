#include "minmax/Numerics/Range.h"

#include <array>

namespace mlir::minmax {

Range Range::of(llvm::ArrayRef<float> values) {
  RangeObserver observer;
  observer.observe(values);
  return observer.range;
}

Range operator+(Range lhs, Range rhs) {
  return {lhs.min + rhs.min, lhs.max + rhs.max};
}

Range operator-(Range lhs, Range rhs) {
  return {lhs.min - rhs.max, lhs.max - rhs.min};
}

Range operator*(Range lhs, Range rhs) {
  auto [min, max] = std::minmax({lhs.min * rhs.min, lhs.min * rhs.max,
                                 lhs.max * rhs.min, lhs.max * rhs.max});
  return {min, max};
}

static void raiseMagnitudes(std::vector<float> &magnitudes,
                            llvm::ArrayRef<float> rows) {
  size_t count = magnitudes.size();
  for (; count != 0 && rows.size() >= count; rows = rows.drop_front(count))
    for (size_t channel = 0; channel < count; ++channel)
      magnitudes[channel] =
          std::max(magnitudes[channel], std::abs(rows[channel]));
}

void RangeObserver::merge(const RangeObserver &other) {
  range = range.join(other.range);
  sawNaN |= other.sawNaN;
  if (channelMagnitudes.empty())
    channelMagnitudes = other.channelMagnitudes;
  else
    raiseMagnitudes(channelMagnitudes, other.channelMagnitudes);
}

void RangeObserver::observe(llvm::ArrayRef<float> values) {
  raiseMagnitudes(channelMagnitudes, values);
  // Independent lanes let the compiler vectorize without fast-math.
  constexpr size_t kLanes = 16;
  std::array<float, kLanes> lows, highs;
  std::array<int, kLanes> nans{};
  lows.fill(std::numeric_limits<float>::infinity());
  highs.fill(-std::numeric_limits<float>::infinity());
  auto take = [&](size_t lane, float value) {
    lows[lane] = value < lows[lane] ? value : lows[lane];
    highs[lane] = value > highs[lane] ? value : highs[lane];
    nans[lane] |= -static_cast<int>(std::isnan(value));
  };
  for (; values.size() >= kLanes; values = values.drop_front(kLanes))
    for (size_t lane = 0; lane < kLanes; ++lane)
      take(lane, values[lane]);
  for (float value : values)
    take(0, value);

  for (size_t lane = 0; lane < kLanes; ++lane) {
    // Adding zero turns -0 into 0, so that sample order cannot show.
    range = range.join({lows[lane] + 0.0, highs[lane] + 0.0});
    sawNaN |= nans[lane] != 0;
  }
}

} // namespace mlir::minmax
