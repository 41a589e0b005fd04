#include "minmax/Numerics/SampleRanges.h"

namespace mlir::minmax {

void SampleRanges::End::merge(const End &other) {
  // In a loop, a sample gives a tensor several times.
  second =
      std::max({second, other.second,
                sample == other.sample ? 0 : std::min(first, other.first)});
  if (std::pair(other.first, other.sample) > std::pair(first, sample)) {
    first = other.first;
    sample = other.sample;
  }
}

void SampleRanges::observe(int64_t sample, Range range) {
  range = range.withZero();
  low.merge({-range.min, 0, sample});
  high.merge({range.max, 0, sample});
  halves[sample % 2] = halves[sample % 2].join(range);
}

void SampleRanges::merge(const SampleRanges &other) {
  low.merge(other.low);
  high.merge(other.high);
  for (int half : {0, 1})
    halves[half] = halves[half].join(other.halves[half]);
}

double SampleRanges::getGrowth() const {
  return 2 * getRange().width() / (halves[0].width() + halves[1].width());
}

SampleRanges::Stretch SampleRanges::findStretch() const {
  auto leaveOut = [&](int64_t sample) {
    return Stretch{sample, {0 - low.without(sample), high.without(sample)}};
  };
  Stretch lowest = leaveOut(low.sample), highest = leaveOut(high.sample);
  return lowest.without.width() < highest.without.width() ? lowest : highest;
}

} // namespace mlir::minmax
