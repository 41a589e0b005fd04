// Measures the ranges that quantization needs.

#ifndef MINMAX_ANALYSIS_CALIBRATE_H
#define MINMAX_ANALYSIS_CALIBRATE_H

#include "minmax/Execution/Model.h"
#include "minmax/Execution/Samples.h"
#include "minmax/Import/Measurements.h"

namespace mlir::minmax {

/// Runs `entry` on all samples and measures each tensor that is left after
/// folding. `module` must have had its stats taken, and does not change.
/// `threads` batches run at once, or if that is 0 one per core; the result is
/// the same.
FailureOr<Measurements> calibrate(ModuleOp module, const Entry &entry,
                                  const Samples &samples,
                                  const CpuOptions &options, unsigned threads);

} // namespace mlir::minmax

#endif // MINMAX_ANALYSIS_CALIBRATE_H
