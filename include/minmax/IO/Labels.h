// The right classes of samples, and the classes that a model picks.

#ifndef MINMAX_IO_LABELS_H
#define MINMAX_IO_LABELS_H

#include "minmax/IO/SampleSource.h"

namespace mlir::minmax {

/// The place of the greatest score in each run of `width`.
std::vector<int64_t> pickClasses(ArrayRef<float> scores, size_t width);

/// `shape` up to the axis of classes, which is the last that is not of size 1.
ArrayRef<int64_t> trimToClasses(ArrayRef<int64_t> shape);

class Labels {
public:
  /// Reads whole numbers, or one-hot rows that are like those of `scores`.
  static FailureOr<Labels> open(const SampleArray &array, ShapedType scores);

  int64_t size() const { return static_cast<int64_t>(classes.size()); }
  /// Says that these are too many or too few for `count` of `what`.
  InFlightDiagnostic refuseCount(int64_t count, const Twine &what) const;

  /// How many of `count` labels from `first` on `scores` gets right. Its
  /// leading axes must hold that many rows.
  FailureOr<int64_t> countCorrect(const Tensor &scores, int64_t first,
                                  int64_t count) const;

private:
  std::string path;
  RankedTensorType type;
  std::vector<int64_t> classes;
  /// Whether the file has one-hot rows, though not as long as the scores'.
  bool looksOneHot = false;
};

/// For the first result of `entry`. Empty if `source` has none.
FailureOr<Labels> openLabels(const SampleSource &source, const Entry &entry);

} // namespace mlir::minmax

#endif // MINMAX_IO_LABELS_H
