// The rescale as one f32 multiply-add, with the same codes as the integer form.

#ifndef MINMAX_NUMERICS_FLOATRESCALE_H
#define MINMAX_NUMERICS_FLOATRESCALE_H

#include "minmax/Numerics/Multiplier.h"

#include <algorithm>
#include <optional>

namespace mlir::minmax {

struct Interval {
  int64_t min, max;

  int64_t magnitude() const { return std::max(-min, max); }
};

/// `round(f32(sum - offset) * factor) + steps`. A dead channel has a bias too
/// large for an f32 to hold its sums, and `offset` takes most of that off.
struct FloatRescale {
  float factor;
  int32_t offset = 0, steps = 0;

  /// One that equals `multiplier` on all of `sums`, but for results that
  /// saturate 8 bits either way.
  static std::optional<FloatRescale> find(Multiplier multiplier, Interval sums);
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_FLOATRESCALE_H
