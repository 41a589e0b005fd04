#include "minmax/Numerics/Multiplier.h"

#include <algorithm>
#include <cmath>

namespace mlir::minmax {

static constexpr int kMantissaBits = 24;
static constexpr int kSpareBits = 31 - kMantissaBits;
static constexpr int kMaxShift = 62;
/// A result this far from the zero point saturates any 8-bit code.
static constexpr double kSaturated = 256;

Multiplier Multiplier::approximate(double real) {
  if (real < 0x1p-32)
    return {0, kMaxShift};
  int exponent = 0;
  double fraction = std::frexp(std::min(real, kSaturated), &exponent);
  auto mantissa = static_cast<int32_t>(std::ldexp(fraction, kMantissaBits)) | 1;
  return {mantissa << kSpareBits, static_cast<int8_t>(31 - exponent)};
}

double Multiplier::toReal() const { return std::ldexp(value, -shift); }

// The float form rounds the exact product once, so it can differ only on a tie
// or on an input that f32 cannot hold. docs/numerics.md has the proof.
bool Multiplier::isExactInFloat(int64_t inputBound) const {
  if (value == 0)
    return true;
  constexpr int32_t kLowestBit = 1 << kSpareBits;
  bool hasOddMantissa =
      value >= (1 << 30) && value % (2 * kLowestBit) == kLowestBit;
  constexpr int64_t kExactIntegers = int64_t{1} << kMantissaBits;
  bool inexactInputsSaturate =
      inputBound <= kExactIntegers || toReal() * kExactIntegers >= kSaturated;
  bool sumStaysPositive = toReal() * static_cast<double>(inputBound) <= 0x1p23;
  return hasOddMantissa && inexactInputsSaturate && sumStaysPositive;
}

} // namespace mlir::minmax
