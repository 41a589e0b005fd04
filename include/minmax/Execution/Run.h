// Runs a compiled model over samples.

#ifndef MINMAX_EXECUTION_RUN_H
#define MINMAX_EXECUTION_RUN_H

#include "minmax/Execution/Profile.h"
#include "minmax/IO/Samples.h"

namespace mlir::minmax {

using Results = SmallVector<Tensor>;

/// Runs one batch, and drops the rows that padded it.
FailureOr<Results> runBatch(Runner &runner, const Batch &batch);

/// Each result, joined along its first axis over all batches. Warns of NaN in
/// the samples.
FailureOr<Results> runAll(Runner &runner, const Samples &samples);

/// The median time of `count` calls, in milliseconds.
FailureOr<double> measureLatency(const Executable &model, const Batch &batch,
                                 unsigned count, Profile &profile);

/// Times the microkernels of `options.isa` in registers.
FailureOr<MachineLimits> measureLimits(Location loc, const CpuOptions &options);

} // namespace mlir::minmax

#endif // MINMAX_EXECUTION_RUN_H
