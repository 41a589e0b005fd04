// Ranges of real values, and their measurement.

#ifndef MINMAX_NUMERICS_RANGE_H
#define MINMAX_NUMERICS_RANGE_H

#include "llvm/ADT/ArrayRef.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace mlir::minmax {

/// A closed interval. The default is empty, the identity of `join`.
struct Range {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  /// The range of `values`, NaNs aside.
  static Range of(llvm::ArrayRef<float> values);

  bool isEmpty() const { return min > max; }
  /// Whether both ends are finite as f32 values.
  bool isFinite() const {
    return !isEmpty() && magnitude() <= std::numeric_limits<float>::max();
  }
  double magnitude() const { return std::max(std::abs(min), std::abs(max)); }
  double width() const { return max - min; }
  bool contains(Range other) const {
    return min <= other.min && other.max <= max;
  }

  Range join(Range other) const {
    return {std::min(min, other.min), std::max(max, other.max)};
  }
  /// With the greatest finite f32 in place of infinity.
  Range madeFinite() const {
    constexpr double kMost = std::numeric_limits<float>::max();
    return isEmpty() ? *this : clampedTo({-kMost, kMost});
  }
  Range withZero() const { return join({0, 0}); }
  Range clampedTo(Range bounds) const {
    return {std::clamp(min, bounds.min, bounds.max),
            std::clamp(max, bounds.min, bounds.max)};
  }
};

Range operator+(Range lhs, Range rhs);
Range operator-(Range lhs, Range rhs);
Range operator*(Range lhs, Range rhs);

/// Accumulates the range of a tensor over samples, in constant memory.
struct RangeObserver {
  Range range;
  bool sawNaN = false;

  void observe(llvm::ArrayRef<float> values);
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_RANGE_H
