// The number types that a tensor can be quantized to.

#ifndef MINMAX_NUMERICS_FORMAT_H
#define MINMAX_NUMERICS_FORMAT_H

#include "minmax/Numerics/Uniform.h"

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlir::minmax {

/// The finite values of an 8-bit float.
struct Float8 {
  int mantissaBits;
  float leastNormal, largest;

  /// The bits of the nearest value, with ties to even. Saturates.
  uint8_t encode(float real) const;
  float decode(uint8_t bits) const;
};

struct Format {
  enum Kind : uint8_t { Signed, Unsigned, E4M3, E5M2, None };

  Kind kind = Signed;
  int bits = 8;
  bool isSymmetric = false;

  /// Reads "i2" to "i16", "u2" to "u16", "f8e4m3", "f8e5m2" or "none".
  static std::optional<Format> parse(llvm::StringRef name, bool isSymmetric);
  std::string getName() const;

  bool isInteger() const { return kind == Signed || kind == Unsigned; }
  bool isFloat8() const { return kind == E4M3 || kind == E5M2; }
  bool hasZeroPoint() const { return isInteger() && !isSymmetric; }
  Codes getCodes() const;
  Float8 getFloat8() const;

  /// The MinMax parameters. For a float, only the scale has a meaning.
  Uniform fit(Range range) const;
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_FORMAT_H
