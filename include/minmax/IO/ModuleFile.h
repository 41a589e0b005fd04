// Reads and writes modules.

#ifndef MINMAX_IO_MODULEFILE_H
#define MINMAX_IO_MODULEFILE_H

#include "minmax/IO/OutputFiles.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::minmax {

/// Refuses a module's text that would crash MLIR's parser: by nesting too deep,
/// or by a resource's alignment of 0.
llvm::Error checkModuleText(const llvm::MemoryBuffer &file);

/// Null after an error. `sources` keeps the text, for diagnostics to quote.
OwningOpRef<ModuleOp>
loadModule(StringRef path, const std::shared_ptr<llvm::SourceMgr> &sources,
           MLIRContext *context);

/// Writes bytecode if `path` ends in .mlirbc, and text otherwise.
LogicalResult saveModule(ModuleOp module, StringRef path, OutputFiles &files);

} // namespace mlir::minmax

#endif // MINMAX_IO_MODULEFILE_H
