// What calibration measures of a tensor, in constant memory.

#ifndef MINMAX_NUMERICS_OBSERVER_H
#define MINMAX_NUMERICS_OBSERVER_H

#include "minmax/Numerics/Histogram.h"

#include <optional>

namespace mlir::minmax {

/// The range of each channel, widened to hold 0, and perhaps its mean.
struct Channels {
  std::vector<float> lowest, highest, means;

  size_t size() const { return lowest.size(); }
  Range operator[](size_t i) const { return {lowest[i], highest[i]}; }
  Range join() const { return Range::of(lowest).join(Range::of(highest)); }
  std::vector<float> getMagnitudes() const;
  /// Channel `i` of the result is channel `sources[i]`, times its factor.
  Channels transformed(llvm::ArrayRef<float> factors,
                       llvm::ArrayRef<int32_t> sources) const;
};

struct ChannelObserver {
  /// Give these one entry per channel to have them filled.
  std::vector<float> lowest, highest;
  /// Of values rounded to multiples of 2^-20, so that the order of samples does
  /// not matter while a sum is below 2^33.
  std::vector<double> sums;
  int64_t rows = 0;

  /// `values` holds whole rows of channels.
  void observe(llvm::ArrayRef<float> values);
  void merge(const ChannelObserver &other);
  Channels summarize() const;
};

struct TensorObserver : RangeObserver {
  ChannelObserver channels;
  std::optional<Histogram> histogram;

  void merge(const TensorObserver &other);
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_OBSERVER_H
