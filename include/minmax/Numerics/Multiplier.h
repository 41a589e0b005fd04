// Real factors held as an integer and a shift.

#ifndef MINMAX_NUMERICS_MULTIPLIER_H
#define MINMAX_NUMERICS_MULTIPLIER_H

#include <cstdint>

namespace mlir::minmax {

/// The factor `value / 2^shift`, in the form that TOSA's RESCALE takes.
struct Multiplier {
  int32_t value;
  int8_t shift;

  /// Approximates `real >= 0` within one part in 2^23, by an odd 24-bit
  /// mantissa. Factors that saturate every 8-bit result are capped, and those
  /// that round every i32 to zero become zero.
  static Multiplier approximate(double real);

  double toReal() const;

  /// Whether one f32 multiply-add gives the same saturated 8-bit results as the
  /// integer form, for all inputs of magnitude up to `inputBound`.
  bool isExactInFloat(int64_t inputBound) const;
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_MULTIPLIER_H
