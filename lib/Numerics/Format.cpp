#include "minmax/Numerics/Format.h"

#include "llvm/ADT/bit.h"

namespace mlir::minmax {

uint8_t Float8::encode(float real) const {
  float magnitude = std::min(largest, std::abs(real));
  int dropped = 23 - mantissaBits;
  // Subnormals have the spacing of the least normals.
  auto power = llvm::bit_cast<uint32_t>(std::max(magnitude, leastNormal)) >> 23;
  auto rounder = llvm::bit_cast<float>((power + dropped) << 23);
  uint32_t steps = llvm::bit_cast<uint32_t>(magnitude + rounder) & 0xFF;
  uint32_t octaves = power - (llvm::bit_cast<uint32_t>(leastNormal) >> 23);
  return static_cast<uint8_t>(((octaves << mantissaBits) + steps) |
                              (std::signbit(real) ? 0x80 : 0));
}

float Float8::decode(uint8_t bits) const {
  int one = 1 << mantissaBits, exponent = (bits & 0x7F) >> mantissaBits;
  int steps = (bits & (one - 1)) + (exponent == 0 ? 0 : one);
  float magnitude = std::ldexp(static_cast<float>(steps) * leastNormal,
                               std::max(exponent - 1, 0) - mantissaBits);
  return bits < 0x80 ? magnitude : -magnitude;
}

std::string Format::getName() const {
  if (isInteger())
    return (kind == Unsigned ? "u" : "i") + std::to_string(bits);
  return kind == None ? "none" : kind == E4M3 ? "f8e4m3" : "f8e5m2";
}

std::optional<Format> Format::parse(llvm::StringRef name, bool isSymmetric) {
  if (name == "f8e4m3" || name == "f8e5m2" || name == "none")
    return Format{name == "none"     ? None
                  : name == "f8e4m3" ? E4M3
                                     : E5M2,
                  8, isSymmetric};
  Format format{name.starts_with("u") ? Unsigned : Signed, 0, isSymmetric};
  if (!name.consume_front(format.kind == Unsigned ? "u" : "i") ||
      name.getAsInteger(10, format.bits) || format.bits < 2 || format.bits > 16)
    return std::nullopt;
  return format;
}

Codes Format::getCodes() const {
  int32_t half = 1 << (bits - 1);
  return {isSymmetric ? 1 - half : -half, half - 1, kind == Unsigned};
}

Float8 Format::getFloat8() const {
  return kind == E4M3 ? Float8{3, 0x1p-6f, 448} : Float8{2, 0x1p-14f, 57344};
}

Uniform Format::fit(Range range) const {
  if (hasZeroPoint())
    return Uniform::asymmetric(range, getCodes());
  if (isInteger())
    return Uniform::symmetric(range, getCodes());
  auto largest = static_cast<int32_t>(getFloat8().largest);
  return Uniform::symmetric(range, {-largest, largest});
}

} // namespace mlir::minmax
