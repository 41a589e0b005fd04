// Measures the ranges that quantization needs.

#ifndef MINMAX_CALIBRATION_CALIBRATE_H
#define MINMAX_CALIBRATION_CALIBRATE_H

#include "minmax/Execution/Executable.h"
#include "minmax/IO/Samples.h"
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
  /// Samples per call if the first axis is dynamic; 0 for a whole array.
  unsigned batchSize = 8;
  /// The numbers of the batches to use, if not all.
  std::vector<int64_t> batches = {};
};

/// Runs `entry` on all samples, and measures each tensor that is left after
/// folding. `ranges` are the stats that were taken from `module`; it gets them
/// back, with the measured ones in their place.
FailureOr<Measurements> calibrate(ModuleOp module, RangeMap ranges,
                                  const Entry &entry, const Samples &samples,
                                  const CalibrateOptions &options);

} // namespace mlir::minmax

#endif // MINMAX_CALIBRATION_CALIBRATE_H
