#include "Harness.h"

#include "minmax/Pipelines/Pipelines.h"

#include "mlir/Parser/Parser.h"

#include <sys/mman.h>
#include <unistd.h>

namespace mlir::minmax {

void require(bool holds, const char *rule) {
  if (!holds)
    llvm::report_fatal_error(rule);
}

LogicalResult quantize(const Twine &options, MLIRContext *context) {
  auto module = parseSourceFile<ModuleOp>(MINMAX_FUZZ_MODEL, context);
  QuantizeConfig config;
  bool isRefused = llvm::errorToBool(config.parse(options.str()));
  require(module && !isRefused, "the model and the options are valid");
  PassManager pm(context);
  buildQuantizePipeline(pm, config);
  return pm.run(*module);
}

/// A context never frees its types, so each serves only some inputs.
static MLIRContext *getContext() {
  static std::unique_ptr<MLIRContext> context;
  static unsigned uses = 0;
  if (uses++ % 4096 == 0) {
    DialectRegistry registry;
    registerDialects(registry);
    context = std::make_unique<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
  }
  return context.get();
}

static void runOn(StringRef data) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 &&
              pwrite(file, data.data(), data.size(), 0) == ssize_t(data.size()),
          "the input can be saved");
  MLIRContext *context = getContext();
  bool hasError = false;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    hasError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
  });
  LogicalResult result =
      fuzz(data, "/proc/self/fd/" + std::to_string(file), context);
  require(failed(result) == hasError, "failures and errors come together");
}

} // namespace mlir::minmax

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  mlir::minmax::runOn({data, size});
  return 0;
}
