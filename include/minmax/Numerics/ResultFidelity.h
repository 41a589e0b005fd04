// How close a model's result is to float's, where a plain SQNR would flatter
// it.

#ifndef MINMAX_NUMERICS_RESULTFIDELITY_H
#define MINMAX_NUMERICS_RESULTFIDELITY_H

#include "minmax/Numerics/Fidelity.h"

#include <string>
#include <vector>

namespace mlir::minmax {

/// A constant offset is not signal, and a loud part must not hide a quiet one.
/// docs/numerics.md defines the views of a result that see this.
class ResultFidelity {
public:
  void observe(llvm::ArrayRef<float> reference, llvm::ArrayRef<float> values,
               llvm::ArrayRef<int64_t> shape);
  void merge(const ResultFidelity &other);

  struct Verdict {
    /// That of the worst view, less its allowance.
    double noiseShare = 0;
    /// Such as "without its offset"; empty for the plain SQNR.
    std::string view;

    double getSqnr() const { return toDecibels(noiseShare); }
  };
  Verdict getVerdict() const;

private:
  /// Of the finite values of the reference at some places.
  struct Accumulators {
    double count = 0, total = 0, squares = 0, error = 0, noise = 0;

    Accumulators &operator+=(const Accumulators &other);
    /// The energy about the mean; 0 if that is lost in the rounding of floats.
    double getSpread() const;
  };
  using Axis = std::vector<Accumulators>;

  static void checkAxis(const Axis &axis, size_t number, Verdict &verdict);

  Accumulators whole;
  /// The energies of the signal and the noise, each about its rows' means.
  double rowSignal = 0, rowNoise = 0;
  /// For each index of each axis. An axis whose size varies has none.
  std::vector<Axis> axes;
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_RESULTFIDELITY_H
