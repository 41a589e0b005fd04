#include "minmax/IO/ModuleFile.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/IO/TextBlobs.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

namespace mlir::minmax {

OwningOpRef<ModuleOp>
loadModule(StringRef path, const std::shared_ptr<llvm::SourceMgr> &sources,
           MLIRContext *context) {
  auto file = readInputFile(path, context, FileKind::Module);
  TextBlobs blobs = file ? TextBlobs::take(*file) : TextBlobs();
  if (llvm::Error error = file ? checkModuleText(**file) : file.takeError()) {
    emitError(UnknownLoc::get(context)) << llvm::toString(std::move(error));
    return {};
  }
  sources->AddNewSourceBuffer(std::move(*file), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(context, /*verifyAfterParse=*/false));
  blobs.restore(context);
  if (!module || failed(verify(*module)) || failed(verifyResources(*module)))
    return {};
  return module;
}

/// Whether the module came with locations, rather than got them from the
/// parser.
static bool hasOwnLocations(ModuleOp module) {
  return containsOp(module, [](Operation *op) {
    return !isa<FileLineColRange, UnknownLoc>(op->getLoc());
  });
}

LogicalResult saveModule(ModuleOp module, StringRef path, OutputFiles &files) {
  auto write = [&](raw_ostream &os) {
    if (path.ends_with(".mlirbc"))
      return writeBytecodeToFile(module, os);
    module.print(os,
                 OpPrintingFlags().enableDebugInfo(hasOwnLocations(module)));
    os << "\n";
    return success();
  };
  return files.add(path, write, FileKind::Module);
}

} // namespace mlir::minmax
