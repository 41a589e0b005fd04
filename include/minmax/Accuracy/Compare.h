// Shows where a quantized model differs from its float one.

#ifndef MINMAX_ACCURACY_COMPARE_H
#define MINMAX_ACCURACY_COMPARE_H

#include "minmax/Accuracy/Findings.h"
#include "minmax/Accuracy/Study.h"

namespace mlir::minmax {

/// In dB. A model with less is not called sound.
inline constexpr double kSoundSqnr = 20;

struct Comparison : Findings {
  struct Costs {
    int64_t bytes = 0;
    /// Of one batch on one thread.
    double milliseconds = 0;
  };

  Score score;
  Costs inFloat, quantized;
  /// What the user called the model, and the options. The caller sets them.
  std::string title, options;

  /// With advice for the `count` worst layers.
  void print(raw_ostream &os, size_t count) const;
  /// docs/compare.md defines the format.
  void writeJson(raw_ostream &os) const;
  void writeHtml(raw_ostream &os) const;
};

/// Its memory does not grow with the samples. `only` may pick batches.
FailureOr<Comparison> compare(const Study &study, ArrayRef<int64_t> only = {});

} // namespace mlir::minmax

#endif // MINMAX_ACCURACY_COMPARE_H
