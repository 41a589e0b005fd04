// Attributes that passes leave for the tools that run their output.

#ifndef MINMAX_DIALECT_MARKS_H
#define MINMAX_DIALECT_MARKS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::minmax {

/// On an `i8` argument or result whose codes run from 0 to 255.
inline constexpr llvm::StringLiteral kUnsignedAttrName = "io.unsigned";

/// On an op that `minmax-assign-types{explain}` left in float.
inline constexpr llvm::StringLiteral kWhyFloatAttrName = "why_float";

/// On the module: the processor features that it needs, such as "+avx2,+fma".
inline constexpr llvm::StringLiteral kFeaturesAttrName = "minmax.features";

/// On the call of a kernel: what it does, how many products it sums if that is
/// known, and whether they are of floats.
inline constexpr llvm::StringLiteral kDescriptionAttrName = "minmax.kernel",
                                     kMultiplyAddsAttrName =
                                         "minmax.multiply_adds",
                                     kFloatAttrName = "minmax.float";

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_MARKS_H
