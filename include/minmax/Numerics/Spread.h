// How a tensor's values are spread, and how well quantization serves them.

#ifndef MINMAX_NUMERICS_SPREAD_H
#define MINMAX_NUMERICS_SPREAD_H

#include "minmax/Numerics/Observer.h"
#include "minmax/Numerics/Uniform.h"

#include <array>

namespace mlir::minmax {

/// Leaves out values that are not finite, and takes constant memory.
struct Spread {
  Range range;
  Histogram histogram;
  ChannelObserver channels;
  /// How many values would share a dynamic scale; 0 for all of a batch.
  size_t tokenLength = 0;

  void observe(llvm::ArrayRef<float> values);

  double getCount() const { return powers[0]; }

  /// Higher is harder to quantize. docs/compare.md has the formulas. They are
  /// not finite if most values are the same.
  double getStdScore() const;
  double getQuantileScore() const;
  double getKurtosis() const;

  /// The root mean square of the widths of dynamic ranges.
  double getDynamicWidth() const { return std::sqrt(squaredWidths / tokens); }
  /// The greatest magnitude, over that of the median channel that is not dead.
  double getChannelRatio() const;
  /// How many values lie in each of so many equal parts of `range`.
  std::vector<double> countValues(size_t parts) const;

private:
  double getCentralMoment(int order) const;
  double findQuantile(double share) const;

  /// Sums of the powers of `value - origin`, from the 0th on.
  std::array<double, 5> powers{};
  float origin = 0;
  double squaredWidths = 0, tokens = 0;
};

struct RoundingStats {
  /// One for the tensor or one per channel. Empty if found at run time.
  std::vector<Uniform> allParams;
  /// If set, the parameters give only scales and limits.
  bool isFloat8 = false;

  double count = 0, saturated = 0;
  /// The squared error of all rounding, and the part from saturating.
  double noise = 0, saturationNoise = 0;

  void observe(llvm::ArrayRef<float> values);

  Range getRange() const;
  int64_t countLevelsUsed() const { return llvm::count(isUsed, 1); }

private:
  std::vector<uint8_t> isUsed;
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_SPREAD_H
