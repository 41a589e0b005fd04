// Measures the ranges that quantization needs.

#ifndef MINMAX_ANALYSIS_CALIBRATE_H
#define MINMAX_ANALYSIS_CALIBRATE_H

#include "minmax/Execution/Model.h"
#include "minmax/Execution/Samples.h"
#include "minmax/Import/Measurements.h"

namespace mlir::minmax {

struct CalibrateOptions {
  CpuOptions cpu;
  /// Batches to run at once, or 0 for one per core. The result is the same.
  unsigned threads = 0;
  /// Whether to record histograms too.
  bool distributions = false;
  /// Whether the result may be merged with that of other samples.
  bool isShard = false;
  /// The most runs with noise, which measure each layer's sensitivity. The
  /// default depends on the model's size.
  std::optional<unsigned> sensitivityRuns = {};
  /// The numbers of the batches to use, if not all.
  std::vector<int64_t> batches = {};
};

/// Runs `entry` on all samples and measures each tensor that is left after
/// folding. `module` must have had its stats taken, and does not change.
FailureOr<Measurements> calibrate(ModuleOp module, const Entry &entry,
                                  const Samples &samples,
                                  const CalibrateOptions &options);

} // namespace mlir::minmax

#endif // MINMAX_ANALYSIS_CALIBRATE_H
