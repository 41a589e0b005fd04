// Scores the results of quantized models against those of the float one.

#ifndef MINMAX_LIB_ACCURACY_SCORER_H
#define MINMAX_LIB_ACCURACY_SCORER_H

#include "Calibration/Batches.h"

#include "minmax/Accuracy/Findings.h"
#include "minmax/Accuracy/Study.h"
#include "minmax/Execution/Run.h"

namespace mlir::minmax {

/// For the float model's results, where many trials are judged by them.
inline constexpr size_t kResultMemory = size_t{1} << 30;

/// Fills in only `Score::results`, and perhaps the views.
Score compareResults(const Results &expected, const Results &actual,
                     bool hasViews = false);

class Scorer {
public:
  /// Remembers up to `memory` bytes of the float model's results.
  static FailureOr<Scorer> create(const Study &study,
                                  const Executable &reference,
                                  const Batches &all, size_t memory);

  /// Warns of NaN in the float results, and fails if that is all there is.
  FailureOr<Score> score(const Executable &model, const Batches &batches,
                         StringRef progressLabel = "");

  /// As `score`, but it may stop once the drop is sure to be within `points`.
  /// The slow float model can gain only where `model` is wrong, so it runs
  /// there first, and then where `model` is least sure.
  FailureOr<Score> boundDrop(const Executable &model, const Batches &batches,
                             double points);

private:
  Scorer(const Study &study, const Executable &reference)
      : study(study), reference(reference) {}
  FailureOr<Score> measure(const Executable &model, const Batches &batches,
                           StringRef progressLabel);
  LogicalResult addClasses(Score &score, const Tensor &expected,
                           const Tensor &actual, int64_t firstSample) const;

  const Study &study;
  const Executable &reference;
  int64_t labelsPerSample = 0;
  size_t memoryLeft = 0;
  /// The first sample of a batch for which the float model gives NaN.
  std::optional<int64_t> firstNaN;
  bool hasWarned = false;
  DenseMap<int64_t, std::shared_ptr<const Results>> remembered;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_SCORER_H
