// Follows the error of a quantized model through its layers.

#ifndef MINMAX_LIB_ACCURACY_TRACE_H
#define MINMAX_LIB_ACCURACY_TRACE_H

#include "Calibration/Batches.h"
#include "TrialBuilder.h"

#include "minmax/Accuracy/Findings.h"

namespace mlir::minmax {

/// Leaves out the layers that never run.
FailureOr<Findings> trace(const TrialBuilder &trialBuilder,
                          ArrayRef<Rule> added, const Batches &batches,
                          bool showsProgress);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_TRACE_H
