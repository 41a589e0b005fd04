// Compiles one function of a module to files, for C programs.

#ifndef MINMAX_EXECUTION_COMPILE_H
#define MINMAX_EXECUTION_COMPILE_H

#include "minmax/IO/Entry.h"
#include "minmax/IO/OutputFiles.h"
#include "minmax/Pipelines/Pipelines.h"

namespace mlir::minmax {

/// Writes `path`, a .so or .o file, and a .h file beside it. Their symbols
/// start with `name`, or if that is empty with the file's. Lowers `module` in
/// place.
LogicalResult compileToFile(ModuleOp module, const Entry &entry,
                            const CpuOptions &options, StringRef path,
                            StringRef name, OutputFiles &files);

} // namespace mlir::minmax

#endif // MINMAX_EXECUTION_COMPILE_H
