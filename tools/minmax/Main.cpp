// The `minmax` command: calibrates, runs and compiles models, and merges stats.

#include "minmax/Analysis/Calibrate.h"
#include "minmax/Execution/Compile.h"
#include "minmax/Execution/Files.h"
#include "minmax/Execution/Run.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::minmax;
namespace cl = llvm::cl;

namespace {

cl::OptionCategory category("minmax options");
cl::SubCommand calibrateCommand(
    "calibrate", "Run a float model on samples and write it back with stats");
cl::SubCommand runCommand("run",
                          "Compile a float or quantized model and run it");
cl::SubCommand compileCommand(
    "compile",
    "Compile a model to a shared library or object, with a C header");
cl::SubCommand mergeCommand("merge", "Join the stats files of several shards");

cl::SubCommandGroup modelCommands{&calibrateCommand, &runCommand,
                                  &compileCommand},
    sampleCommands{&calibrateCommand, &runCommand},
    kernelCommands{&runCommand, &compileCommand};
const cl::sub withModel(modelCommands), withSamples(sampleCommands),
    withKernels(kernelCommands), inCompile(compileCommand),
    inCalibrate(calibrateCommand), inRun(runCommand), inMerge(mergeCommand);
const cl::cat listed(category);

cl::opt<std::string> modelPath(withModel, listed, cl::Positional, cl::Required,
                               cl::desc("<model>"));
cl::list<std::string>
    inputPaths(withSamples, listed, "input", cl::value_desc("path"),
               cl::desc("A .npy file, or a folder of them; once per argument"));
cl::opt<std::string>
    functionName(withModel, listed, "function", cl::value_desc("name"),
                 cl::desc("The entry, if there are several public functions"));
cl::opt<unsigned> threads(withKernels, listed, "threads", cl::init(1),
                          cl::desc("Threads per kernel (default 1)"));
cl::opt<std::string> instructionSet(withModel, listed, "isa", cl::init("host"),
                                    cl::value_desc("name"),
                                    cl::desc(getInstructionSetHelp()));
cl::opt<bool>
    allowUnregistered(withModel, listed, "allow-unregistered-dialect",
                      cl::desc("Accept ops of unknown dialects in the model"));

cl::opt<std::string> calibratedPath(
    inCalibrate, listed, "o", cl::init("-"), cl::value_desc("path"),
    cl::desc("The calibrated model; bytecode if it ends in .mlirbc"));
cl::opt<std::string> statsPath(
    inCalibrate, listed, "stats-file", cl::value_desc("path"),
    cl::desc(
        "Write the stats as JSON; the model is then written only with -o"));
cl::opt<unsigned>
    batchSize(inCalibrate, listed, "batch-size", cl::init(8),
              cl::desc("Samples per call if the first axis is dynamic (default "
                       "8); 0 for a whole file"));
cl::opt<unsigned>
    workers(inCalibrate, listed, "threads",
            cl::desc("Batches to run at once (default: one per core)"));
cl::opt<bool> distributions(
    inCalibrate, listed, "distributions",
    cl::desc("Also record histograms and the means of channels, for "
             "range-method and bias-correction"));

cl::list<std::string>
    outputPaths(inRun, listed, "output", cl::value_desc("path"),
                cl::desc("The .npy file to write; once per result"));
cl::opt<unsigned> repeat(
    inRun, listed, "repeat",
    cl::desc("Print the median time of this many calls on the first batch"));
cl::opt<bool> isProfiled(
    inRun, listed, "profile",
    cl::desc(
        "Print the time of each kernel, over --repeat calls (default 10)"));
cl::opt<std::string> labelsPath(
    inRun, listed, "labels", cl::value_desc("path"),
    cl::desc(
        "Print the top-1 accuracy of the first result against these classes"));
cl::opt<bool>
    portable(inRun, listed, "portable",
             cl::desc("Run every op as plain loops, not tuned kernels"));

cl::opt<std::string>
    binaryPath(inCompile, listed, "o", cl::Required, cl::value_desc("path"),
               cl::desc("The .so or .o file; the header goes beside it"));
cl::opt<std::string> symbolPrefix(
    inCompile, listed, "name", cl::value_desc("name"),
    cl::desc("What the C names start with (default: the file's name)"));

cl::list<std::string> shardPaths(inMerge, listed, cl::Positional, cl::OneOrMore,
                                 cl::desc("<stats files>"));
cl::opt<std::string> mergedPath(inMerge, listed, "o", cl::init("-"),
                                cl::value_desc("path"),
                                cl::desc("The joined stats file"));

CpuOptions getCpuOptions() { return {!portable, instructionSet, threads}; }

LogicalResult calibrateModel(ModuleOp module, const Entry &entry,
                             RangeMap &ranges) {
  FailureOr<Samples> samples =
      Samples::open(inputPaths, entry.type, entry.loc, batchSize);
  if (failed(samples))
    return failure();
  FailureOr<Measurements> measured = calibrate(
      module, entry, *samples, {getCpuOptions(), workers, distributions});
  bool isShard = !statsPath.empty() && calibratedPath.getNumOccurrences() == 0;
  if (failed(measured) || failed(measured->apply(module, ranges, isShard)))
    return failure();
  attachStats(module, ranges);
  if (statsPath.empty())
    return saveModule(module, calibratedPath);
  return writeFile(statsPath, [&](raw_ostream &os) {
    measured->write(os);
    return isShard ? success() : saveModule(module, calibratedPath);
  });
}

LogicalResult mergeShards(MLIRContext *context) {
  FailureOr<Measurements> merged = Measurements::merge(shardPaths, context);
  if (failed(merged))
    return failure();
  return writeFile(mergedPath, [&](raw_ostream &os) {
    merged->write(os);
    return success();
  });
}

/// Nested, so that no file is kept unless all could be written.
LogicalResult writeOutputs(ArrayRef<std::string> paths,
                           ArrayRef<Tensor> tensors) {
  if (paths.empty())
    return success();
  return writeFile(paths.front(), [&](raw_ostream &os) {
    writeNpy(os, tensors.front());
    return writeOutputs(paths.drop_front(), tensors.drop_front());
  });
}

LogicalResult printAccuracy(ArrayRef<Tensor> results, MLIRContext *context) {
  FailureOr<NpyFile> labels = NpyFile::open(labelsPath, context);
  if (failed(labels))
    return failure();
  FailureOr<double> accuracy = measureAccuracy(results.front(), *labels);
  if (succeeded(accuracy))
    llvm::outs() << llvm::format("accuracy %.2f %%\n", *accuracy * 100);
  return accuracy;
}

LogicalResult runModel(ModuleOp module, const Entry &entry) {
  if (isProfiled && repeat == 0)
    repeat = 10;
  size_t resultCount = entry.type.getNumResults();
  if (outputPaths.empty()
          ? repeat == 0 && (labelsPath.empty() || resultCount == 0)
          : outputPaths.size() != resultCount)
    return emitError(entry.loc)
           << "expected " << resultCount
           << " --output, one per result, but got " << outputPaths.size();
  FailureOr<Samples> samples =
      Samples::open(inputPaths, entry.type, entry.loc, 0);
  if (failed(samples))
    return failure();
  Profile profile;
  FailureOr<Model> model = Model::compile(
      module, entry, getCpuOptions(),
      isProfiled ? profile.getInstrumentation() : Instrumentation());
  if (failed(model))
    return failure();

  if (!outputPaths.empty() || !labelsPath.empty()) {
    FailureOr<SmallVector<Tensor>> results = runAll(*model, *samples);
    if (failed(results) ||
        (!labelsPath.empty() &&
         failed(printAccuracy(*results, module.getContext()))) ||
        failed(writeOutputs(outputPaths, *results)))
      return failure();
  }
  if (repeat > 0) {
    FailureOr<Batch> batch = samples->read(0);
    if (failed(batch))
      return failure();
    FailureOr<double> median = measureLatency(*model, *batch, repeat, profile);
    if (failed(median))
      return failure();
    FailureOr<MachineLimits> limits =
        isProfiled && !portable ? measureLimits(entry.loc, getCpuOptions())
                                : MachineLimits();
    if (failed(limits))
      return failure();
    if (isProfiled)
      profile.print(llvm::outs(), *limits);
    llvm::outs() << llvm::format("median %.3f ms\n", *median);
  }
  return success();
}

LogicalResult useModel(const std::shared_ptr<llvm::SourceMgr> &sources,
                       MLIRContext *context) {
  OwningOpRef<ModuleOp> module = loadModule(modelPath, sources, context);
  if (!module)
    return failure();
  // First, since calibrated types hide the entry's float signature.
  FailureOr<RangeMap> ranges = takeStats(*module);
  if (failed(ranges))
    return failure();
  FailureOr<Entry> entry = Entry::find(*module, functionName);
  if (failed(entry))
    return failure();
  if (compileCommand)
    return compileToFile(*module, *entry, getCpuOptions(), binaryPath,
                         symbolPrefix);
  return runCommand ? runModel(*module, *entry)
                    : calibrateModel(*module, *entry, *ranges);
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  keepFreedPages();
  for (cl::SubCommand *command :
       {&cl::SubCommand::getTopLevel(), &calibrateCommand, &runCommand,
        &compileCommand, &mergeCommand})
    cl::HideUnrelatedOptions(category, *command);
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "minmax " MINMAX_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv,
                              "minmax: MinMax quantization for MLIR\n");
  if (!calibrateCommand && !runCommand && !compileCommand && !mergeCommand) {
    llvm::WithColor::error()
        << "expected a subcommand, calibrate, compile, merge or "
           "run; see minmax --help\n";
    return EXIT_FAILURE;
  }

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  context.allowUnregisteredDialects(allowUnregistered);
  context.printOpOnDiagnostic(false);
  auto sources = std::make_shared<llvm::SourceMgr>();
  SourceMgrDiagnosticHandler diagnostics(*sources, &context);
  LogicalResult result =
      mergeCommand ? mergeShards(&context) : useModel(sources, &context);
  return succeeded(result) ? EXIT_SUCCESS : EXIT_FAILURE;
}
