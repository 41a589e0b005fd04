#include "minmax/Execution/Files.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Execution/TextBlobs.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/VirtualOutputBackends.h"
#include "llvm/Support/WithColor.h"

namespace mlir::minmax {

OwningOpRef<ModuleOp>
loadModule(StringRef path, const std::shared_ptr<llvm::SourceMgr> &sources,
           MLIRContext *context) {
  auto file = readInputFile(path);
  if (!file) {
    emitError(UnknownLoc::get(context)) << llvm::toString(file.takeError());
    return {};
  }
  TextBlobs blobs = TextBlobs::take(*file);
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
  return module
      .walk([](Operation *op) {
        return isa<FileLineColRange, UnknownLoc>(op->getLoc())
                   ? WalkResult::advance()
                   : WalkResult::interrupt();
      })
      .wasInterrupted();
}

LogicalResult saveModule(ModuleOp module, StringRef path) {
  return writeFile(path, [&](raw_ostream &os) {
    if (path.ends_with(".mlirbc"))
      return writeBytecodeToFile(module, os);
    module.print(os,
                 OpPrintingFlags().enableDebugInfo(hasOwnLocations(module)));
    os << "\n";
    return success();
  });
}

LogicalResult writeFile(StringRef path,
                        function_ref<LogicalResult(raw_ostream &)> write) {
  auto report = [&](llvm::Error error) {
    if (!error)
      return success();
    llvm::WithColor::error()
        << "cannot write " << llvm::toString(std::move(error)) << "\n";
    return failure();
  };
  // Renaming over a symbolic link would replace the link, not the file.
  SmallString<128> target;
  if (path == "-" || llvm::sys::fs::real_path(path, target))
    target = path;
  auto file = llvm::vfs::OnDiskOutputBackend().createFile(
      target, llvm::vfs::OutputConfig().setNoImplyCreateDirectories());
  if (!file)
    return report(file.takeError());
  if (succeeded(write(file->getOS())))
    return report(file->keep());
  (void)report(file->discard());
  return failure();
}

} // namespace mlir::minmax
