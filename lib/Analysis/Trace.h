// Follows the error of a quantized model through its layers.

#ifndef MINMAX_LIB_ANALYSIS_TRACE_H
#define MINMAX_LIB_ANALYSIS_TRACE_H

#include "Batches.h"
#include "Workbench.h"

#include "minmax/Analysis/Findings.h"

namespace mlir::minmax {

/// Leaves out the layers that never run.
FailureOr<Findings> trace(const Workbench &bench, ArrayRef<Rule> added,
                          const Batches &batches, bool showsProgress);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ANALYSIS_TRACE_H
