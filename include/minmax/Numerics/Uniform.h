// The parameters of uniform quantization, as docs/numerics.md defines them.

#ifndef MINMAX_NUMERICS_UNIFORM_H
#define MINMAX_NUMERICS_UNIFORM_H

#include "minmax/Numerics/Range.h"

#include "llvm/ADT/bit.h"

#include <cstdint>

namespace mlir::minmax {

/// The integers that a quantized value may take.
struct Codes {
  int32_t min;
  int32_t max;
  /// Codes and zero points are always signed here. Those of an unsigned type
  /// are greater by `offset`, but only in `!quant` types and at a model's edge.
  bool isUnsigned = false;

  int32_t span() const { return max - min; }
  int bits() const { return llvm::bit_width(static_cast<uint32_t>(max)) + 1; }
  int32_t offset() const { return isUnsigned ? max + 1 : 0; }
};

inline constexpr Codes kInt8Codes{-128, 127};

/// No more products of centred bytes are sure to fit 32 bits.
inline constexpr int64_t kMaxByteProducts = INT32_MAX / (255 * 255);

/// The least scale. A product of two is still a normal f32.
inline constexpr float kMinScale = 0x1p-60f;

/// Scales are products of two ranges at most, and must stay finite.
inline constexpr double kMaxMagnitude = 0x1p60;

/// Adding this to an f32 under 2^22 leaves its rounding in the low bits.
inline constexpr float kRoundingBias = 0x1.8p23f;

/// Quantization parameters: `real = (code - zeroPoint) * scale`.
struct Uniform {
  float scale;
  int32_t zeroPoint;
  Codes codes;

  static Uniform asymmetric(Range range, Codes codes);
  static Uniform symmetric(Range range, Codes codes);

  float inverseScale() const { return 1.0f / scale; }

  /// Rounds ties to even and saturates. NaN becomes the lowest code.
  int32_t quantize(float real) const {
    auto low = static_cast<float>(codes.min - zeroPoint);
    auto high = static_cast<float>(codes.max - zeroPoint);
    float steps = real * inverseScale();
    steps = steps > low ? steps : low;
    steps = steps < high ? steps : high;
    return static_cast<int32_t>((steps + kRoundingBias) - kRoundingBias) +
           zeroPoint;
  }

  float dequantize(int32_t code) const {
    return static_cast<float>(code - zeroPoint) * scale;
  }
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_UNIFORM_H
