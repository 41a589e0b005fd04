// Measures the ranges that quantization needs.

#ifndef MINMAX_ANALYSIS_CALIBRATE_H
#define MINMAX_ANALYSIS_CALIBRATE_H

#include "minmax/Execution/Model.h"
#include "minmax/Execution/Samples.h"

namespace mlir::minmax {

/// Runs `entry` on all samples and sets `minmax.stats` on each tensor that is
/// left after folding. Nothing else in `module` changes.
LogicalResult calibrate(ModuleOp module, const Entry &entry,
                        const Samples &samples, const CpuOptions &options);

} // namespace mlir::minmax

#endif // MINMAX_ANALYSIS_CALIBRATE_H
