// Keeps the pipeline from quantizing or lowering a module twice.

#ifndef MINMAX_LIB_PIPELINES_RESUME_H
#define MINMAX_LIB_PIPELINES_RESUME_H

#include "mlir/Pass/PassManager.h"

namespace mlir::minmax {

/// Runs those of the two that the module has not been through, and marks it
/// with `target`.
std::unique_ptr<Pass> createResumePass(StringRef target,
                                       const OpPassManager &quantize,
                                       const OpPassManager &lower);

/// So that a printed pipeline, as in a crash reproducer, can be parsed.
void registerResumePass();

} // namespace mlir::minmax

#endif // MINMAX_LIB_PIPELINES_RESUME_H
