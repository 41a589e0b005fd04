// Holds the float model of `compare` and `tune` against the portable path. It
// is raised and tuned as the quantized ones are, so a fault there would
// otherwise be in both sides of a comparison, and go unseen.

#ifndef MINMAX_LIB_ACCURACY_CROSSCHECK_H
#define MINMAX_LIB_ACCURACY_CROSSCHECK_H

#include "minmax/Accuracy/Study.h"
#include "minmax/Execution/Executable.h"

namespace mlir::minmax {

/// Lowers `original`, the module as it was read, to plain loops. Fails unless
/// `tuned` gives the same results on a sample, but for rounding. The loops run
/// on one thread, so `meanwhile` may use the others; it is always called.
LogicalResult crossCheck(const Study &study, ModuleOp original,
                         const Executable &tuned,
                         function_ref<void()> meanwhile);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_CROSSCHECK_H
