// mlir-opt with the minmax dialect and passes.

#include "Process.h"

#include "minmax/IO/ModuleFile.h"
#include "minmax/IO/TextBlobs.h"
#include "minmax/Pipelines/Pipelines.h"

#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  minmax::setUpProcess();
  DialectRegistry registry;
  minmax::setUpRegistry(registry);
  registerAllPasses();
  minmax::registerPassesAndPipelines();
  llvm::cl::SetVersionPrinter([](raw_ostream &os) {
    os << "minmax " MINMAX_VERSION ", with MLIR " LLVM_VERSION_STRING "\n";
  });
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "minmax-opt: MinMax quantization for MLIR\n", registry);

  // Upstream's driver opens the output first, and so destroys it on an error.
  // It also keeps its context to itself.
  MLIRContext forFiles(registry, MLIRContext::Threading::DISABLED);
  minmax::OutputFiles files = minmax::createOutputFiles(&forFiles);
  constexpr auto kModule = minmax::FileKind::Module;
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  bool needsInput = !config.shouldShowDialects() && !config.shouldListPasses();
  auto input = needsInput ? minmax::readInputFile(inputPath, &forFiles, kModule)
                          : llvm::MemoryBuffer::getMemBuffer("");
  minmax::TextBlobs blobs;
  if (input && config.inputSplitMarker().empty())
    blobs = minmax::TextBlobs::take(*input);
  if (llvm::Error error =
          input ? minmax::checkModuleText(**input) : input.takeError()) {
    llvm::WithColor::error() << llvm::toString(std::move(error)) << "\n";
    return EXIT_FAILURE;
  }
  // The driver's only hook between parsing and the passes.
  config.setPassPipelineSetupFn([&blobs, original = config](PassManager &pm) {
    blobs.restore(pm.getContext());
    return original.setupPassPipeline(pm);
  });
  auto write = [&](raw_ostream &os) {
    return MlirOptMain(os, std::move(*input), registry, config);
  };
  return asMainReturnCode(failed(files.add(outputPath, write, kModule))
                              ? failure()
                              : files.commit());
}
