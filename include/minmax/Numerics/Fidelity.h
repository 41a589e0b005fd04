// How close one tensor is to another, over many samples.

#ifndef MINMAX_NUMERICS_FIDELITY_H
#define MINMAX_NUMERICS_FIDELITY_H

#include "llvm/ADT/ArrayRef.h"

namespace mlir::minmax {

/// Stands for no noise at all, and its negative for nothing but noise.
inline constexpr double kExactDecibels = 300;

/// The SQNR of noise with `share` times the signal's energy.
double toDecibels(double share);

/// Sums of squares.
struct Fidelity {
  double expected = 0, actual = 0, noise = 0;
  /// How many values they cover.
  double count = 0;

  /// Leaves out the places where `reference` is not finite.
  void observe(llvm::ArrayRef<float> reference, llvm::ArrayRef<float> values);
  void merge(const Fidelity &other);

  /// Finite, even if the values held NaN.
  double getNoiseShare() const;
  double getSqnr() const { return toDecibels(getNoiseShare()); }
  double getCosine() const;
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_FIDELITY_H
