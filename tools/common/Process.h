// What only a tool may do, since it affects the whole process.

#ifndef MINMAX_TOOLS_COMMON_PROCESS_H
#define MINMAX_TOOLS_COMMON_PROCESS_H

#include "minmax/IO/OutputFiles.h"

namespace mlir::minmax {

/// Tunes `malloc`, and makes a lack of memory or of disk space an error with
/// status 1. Call it after `InitLLVM`.
void setUpProcess();

/// Adds every dialect, lets `quant.stats` be parsed, and records input files.
void setUpRegistry(DialectRegistry &registry);

/// Its unfinished files are removed on any signal that can be caught.
OutputFiles createOutputFiles(MLIRContext *context);

} // namespace mlir::minmax

#endif // MINMAX_TOOLS_COMMON_PROCESS_H
