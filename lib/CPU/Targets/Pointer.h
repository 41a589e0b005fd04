// Memory, as kernels see it.

#ifndef MINMAX_LIB_CPU_TARGETS_POINTER_H
#define MINMAX_LIB_CPU_TARGETS_POINTER_H

#include "Vectors.h"

namespace mlir::minmax {

inline constexpr int64_t kCacheLine = 64;

/// An address, with the type of the elements there.
struct Pointer {
  Expr address;
  Type element;
  /// Whether codes lie there plus 128. Loads and stores hide that.
  bool isUnsigned = false;
  /// Lets LLVM move loads past stores.
  bool isConstant = false;

  Pointer operator+(Expr offset) const;
  Pointer operator+(int64_t offset) const;
  /// The same bits, as elements of another type.
  Pointer as(Type other) const { return {address, other, false, isConstant}; }

  /// A vector of `width` elements, or a scalar if that is 1.
  Expr load(int64_t width = 1) const;
  /// Only the lanes that `mask` sets. The others hold anything.
  Expr load(Expr mask) const;
  /// A load, with codes widened to i32.
  Expr loadWide(int64_t width = 1) const;
  /// Converts `value` to the element type first.
  void store(Expr value) const;
  void prefetch() const;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_TARGETS_POINTER_H
