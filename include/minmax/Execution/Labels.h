// The right classes of samples, and the classes that a model picks.

#ifndef MINMAX_EXECUTION_LABELS_H
#define MINMAX_EXECUTION_LABELS_H

#include "minmax/Execution/Tensor.h"

namespace mlir::minmax {

/// The elements of a float tensor; empty for any other.
std::vector<float> getFloats(Tensor tensor);

/// The place of the greatest score in each run of `width`.
std::vector<int64_t> pickClasses(ArrayRef<float> scores, size_t width);

class Labels {
public:
  static FailureOr<Labels> open(StringRef path, MLIRContext *context);

  int64_t size() const { return static_cast<int64_t>(classes.size()); }
  InFlightDiagnostic emitError() const;

  /// How many of `count` labels from `first` on `scores` gets right. Its
  /// leading axes must hold that many rows.
  FailureOr<int64_t> countCorrect(const Tensor &scores, int64_t first,
                                  int64_t count) const;

private:
  std::string path;
  RankedTensorType type;
  std::vector<int64_t> classes;
};

} // namespace mlir::minmax

#endif // MINMAX_EXECUTION_LABELS_H
