// The distribution of a tensor's values.

#ifndef MINMAX_NUMERICS_HISTOGRAM_H
#define MINMAX_NUMERICS_HISTOGRAM_H

#include "minmax/Numerics/Range.h"

#include <cstdint>

namespace mlir::minmax {

/// A bin is the values that share a sign, an exponent and eight bits of their
/// mantissa. So bins never move, the order of samples cannot matter, and an
/// outlier does not coarsen the rest.
struct Histogram {
  static constexpr int kPerOctave = 256, kOctaves = 24;
  static constexpr size_t kBins = size_t{kPerOctave} * kOctaves;
  static constexpr int kMinExponent = kOctaves - 126, kMaxExponent = 128;

  /// Every magnitude is below 2 to this power.
  int exponent = kMinExponent;
  /// Magnitudes below the last octave count as zero.
  int64_t zeros = 0;
  /// From the greatest magnitude down, without the empty bins at the end.
  std::vector<int64_t> negative, positive;

  bool isValid() const;
  /// Leaves out NaN and infinity.
  void observe(llvm::ArrayRef<float> values);
  void merge(const Histogram &other);

  struct Bin : Range {
    double count;
  };
  /// Those that are not empty, from the lowest up, cut to `range`.
  std::vector<Bin> getBins(Range range) const;

private:
  void raiseTo(int higher);
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_HISTOGRAM_H
