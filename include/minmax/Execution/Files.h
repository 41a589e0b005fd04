// Reads modules, and writes files whole or not at all.

#ifndef MINMAX_EXECUTION_FILES_H
#define MINMAX_EXECUTION_FILES_H

#include "minmax/Import/InputFile.h"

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
LogicalResult saveModule(ModuleOp module, StringRef path);

/// What is at `path` changes only if `write` and all of its output succeed; "-"
/// is standard output. `write` reports its own errors, and any files that it
/// writes this way change along with this one. A file that the process has read
/// is replaced only by one of its `kind`.
LogicalResult writeFile(StringRef path,
                        function_ref<LogicalResult(raw_ostream &)> write,
                        FileKind kind = FileKind::Other);

} // namespace mlir::minmax

#endif // MINMAX_EXECUTION_FILES_H
