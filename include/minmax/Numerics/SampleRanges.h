// How much of a tensor's range is owed to single samples.

#ifndef MINMAX_NUMERICS_SAMPLERANGES_H
#define MINMAX_NUMERICS_SAMPLERANGES_H

#include "minmax/Numerics/Range.h"

namespace mlir::minmax {

/// Nothing here depends on the order of the samples. All ranges hold 0.
class SampleRanges {
public:
  void observe(int64_t sample, Range range);
  void merge(const SampleRanges &other);

  bool isEmpty() const { return getRange().width() == 0; }
  Range getRange() const { return halves[0].join(halves[1]); }
  /// The width of the range, over the mean of those from every other sample.
  double getGrowth() const;

  struct Stretch {
    int64_t sample;
    Range without;
  };
  /// The sample without which the range would be narrowest.
  Stretch findStretch() const;

private:
  /// The two greatest magnitudes of one sign.
  struct End {
    double first = 0, second = 0;
    int64_t sample = -1;

    void merge(const End &other);
    double without(int64_t left) const {
      return left == sample ? second : first;
    }
  };
  End low, high;
  Range halves[2] = {{0, 0}, {0, 0}};
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_SAMPLERANGES_H
