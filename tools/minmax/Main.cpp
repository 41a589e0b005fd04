// The `minmax` command: each subcommand passes its flags to the library, and
// writes what comes back.

#include "CommandLine.h"
#include "Process.h"

#include "minmax/API/Model.h"
#include "minmax/IO/ModuleFile.h"
#include "minmax/IO/Npy.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::minmax;
using namespace mlir::minmax::flags;

namespace {

template <typename T>
std::optional<T> getIfGiven(const cl::opt<T> &option) {
  return option.getNumOccurrences() ? std::optional<T>(option) : std::nullopt;
}

CpuOptions getCpuOptions() {
  return {!portable, instructionSet, getIfGiven(threads)};
}

SampleFiles getSamples() { return SampleFiles(inputPaths, labelsPath); }

LogicalResult calibrateModel(Model &model, OutputFiles &files) {
  bool isShard = !statsPath.empty() && calibratedPath.getNumOccurrences() == 0;
  FailureOr<Measurements> measured = model.calibrate(
      getSamples(), {getCpuOptions(), workers, distributions, isShard,
                     getIfGiven(sensitivityRuns), batchSize});
  if (failed(measured) ||
      failed(files.addIfNamed(statsPath,
                              [&](raw_ostream &os) { measured->write(os); })) ||
      (!isShard &&
       failed(saveModule(model.getModule(), calibratedPath, files))))
    return failure();
  return files.commit();
}

LogicalResult mergeShards(MLIRContext *context, OutputFiles &files) {
  auto write = [&](raw_ostream &os) -> LogicalResult {
    FailureOr<Measurements> merged = Measurements::merge(shardPaths, context);
    if (succeeded(merged))
      merged->write(os);
    return merged;
  };
  return failed(files.add(mergedPath, write)) ? failure() : files.commit();
}

LogicalResult runModel(const Model &model, OutputFiles &files) {
  RunOptions options{getCpuOptions(),
                     !outputPaths.empty() || !labelsPath.empty(), repeat,
                     isProfiled};
  FailureOr<Entry> entry = model.findEntry();
  if (failed(entry))
    return failure();
  size_t resultCount = entry->type.getNumResults();
  if (outputPaths.empty() ? repeat == 0 && !isProfiled &&
                                (labelsPath.empty() || resultCount == 0)
                          : outputPaths.size() != resultCount)
    return emitError(entry->loc)
           << "expected " << resultCount
           << " --output, one per result, but got " << outputPaths.size();
  FailureOr<RunOutcome> outcome = model.run(getSamples(), options);
  if (failed(outcome))
    return failure();
  if (std::optional<double> accuracy = outcome->accuracy)
    llvm::outs() << llvm::format("accuracy %.2f %%\n", *accuracy);
  for (auto [path, result] : llvm::zip(outputPaths, outcome->results)) {
    auto write = [&](raw_ostream &os) {
      writeNpy(os, std::move(result));
      return success();
    };
    if (failed(files.add(path, write)))
      return failure();
  }
  llvm::outs() << outcome->profile;
  if (std::optional<double> median = outcome->milliseconds)
    llvm::outs() << llvm::format("median %.3f ms\n", *median);
  return files.commit();
}

LogicalResult quantizeAndSave(const Model &model, const StudyOptions &options,
                              OutputFiles &files) {
  FailureOr<QuantizeOutcome> outcome =
      model.quantize(getSamples(), options,
                     {getIfGiven(minSqnr).value_or(kSoundSqnr),
                      getIfGiven(maxDrop), !reportPath.empty()});
  if (failed(outcome))
    return failure();
  auto writeReport = [&](raw_ostream &os) {
    Comparison report = outcome->report.value_or(Comparison());
    report.title = llvm::sys::path::filename(modelPath);
    report.options = StringRef(quantizeOptions + outcome->repair).trim();
    report.writeHtml(os);
  };
  auto writeRules = [&](raw_ostream &os) { writeRecipe(os, outcome->rules); };
  if (failed(files.addIfNamed(reportPath, writeReport, FileKind::Findings)) ||
      failed(files.addIfNamed(recipeOutPath, writeRules, FileKind::Findings)) ||
      failed(saveModule(*outcome->module, quantizedPath, files)) ||
      failed(files.commit()))
    return failure();
  bool isOutputTaken =
      quantizedPath == "-" || reportPath == "-" || recipeOutPath == "-";
  outcome->print(isOutputTaken ? llvm::errs() : llvm::outs());
  return success();
}

LogicalResult compareModel(const Model &model, const StudyOptions &options,
                           OutputFiles &files) {
  FailureOr<Comparison> comparison = model.compare(getSamples(), options);
  if (failed(comparison))
    return failure();
  comparison->title = llvm::sys::path::filename(modelPath);
  comparison->options = quantizeOptions;
  auto writeJson = [&](raw_ostream &os) { comparison->writeJson(os); };
  auto writeHtml = [&](raw_ostream &os) { comparison->writeHtml(os); };
  if (failed(files.addIfNamed(jsonPath, writeJson, FileKind::Findings)) ||
      failed(files.addIfNamed(reportPath, writeHtml, FileKind::Findings)) ||
      failed(files.commit()))
    return failure();
  if (jsonPath != "-" && reportPath != "-")
    comparison->print(llvm::outs(), worstCount);
  llvm::outs().flush();
  double sqnr = comparison->score.getSqnr();
  if (sqnr >= getIfGiven(minSqnr).value_or(sqnr))
    return success();
  llvm::WithColor::error() << llvm::format(
      "the SQNR is %.2f dB, under the --min-sqnr of %g\n", sqnr,
      minSqnr.getValue());
  return failure();
}

LogicalResult tuneModel(const Model &model, const StudyOptions &options,
                        OutputFiles &files) {
  bool meetsGoal = false;
  // The file is opened first, so that no search is lost to a bad path.
  auto search = [&](raw_ostream &os) -> LogicalResult {
    FailureOr<Tuned> tuned = model.tune(
        getSamples(), options,
        {getIfGiven(minSqnr), getIfGiven(maxDrop), timeBudget}, llvm::errs());
    if (failed(tuned))
      return failure();
    writeRecipe(os, tuned->rules);
    meetsGoal = tuned->meetsGoal;
    return success();
  };
  return success(succeeded(files.add(recipePath, search, FileKind::Findings)) &&
                 succeeded(files.commit()) && meetsGoal);
}

LogicalResult studyModel(const Model &model, OutputFiles &files) {
  StudyOptions options{.cpu = getCpuOptions(),
                       .threads = workers,
                       .batchSize = studyBatchSize,
                       .floatTolerance = getIfGiven(floatTolerance)};
  if (llvm::Error error = options.config.parse(quantizeOptions)) {
    llvm::WithColor::error()
        << "--quantize: " << llvm::toString(std::move(error)) << "\n";
    return failure();
  }
  return (quantizeCommand  ? quantizeAndSave
          : compareCommand ? compareModel
                           : tuneModel)(model, options, files);
}

/// What is wrong with the command line, beyond what its parser checks.
StringRef findMisuse() {
  if (tuneCommand && !getIfGiven(minSqnr) && !getIfGiven(maxDrop))
    return "expected a goal: --min-sqnr, or --max-drop with --labels";
  if (cl::SubCommand::getTopLevel())
    return "expected a subcommand: calibrate, compare, compile, merge, "
           "quantize, run or "
           "tune; see minmax --help";
  if (getIfGiven(maxDrop) && labelsPath.empty())
    return "--max-drop needs --labels";
  if (!std::isfinite(minSqnr) || !(maxDrop >= 0) || !(timeBudget > 0))
    return "expected a finite --min-sqnr, a --max-drop of 0 or more, and a "
           "--time-budget above 0";
  if (!(floatTolerance >= 0))
    return "expected a --float-tolerance of 0 or more";
  return "";
}

LogicalResult useModel(const std::shared_ptr<llvm::SourceMgr> &sources,
                       MLIRContext *context, OutputFiles &files) {
  OwningOpRef<ModuleOp> module = loadModule(modelPath, sources, context);
  if (!module)
    return failure();
  Model model(std::move(module), functionName);
  if (compileCommand)
    return failed(
               model.compile(binaryPath, symbolPrefix, getCpuOptions(), files))
               ? failure()
               : files.commit();
  if (calibrateCommand)
    return calibrateModel(model, files);
  return runCommand ? runModel(model, files) : studyModel(model, files);
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  setUpProcess();
  for (cl::SubCommand *command : cl::getRegisteredSubcommands())
    cl::HideUnrelatedOptions(category, *command);
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "minmax " MINMAX_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv,
                              "minmax: MinMax quantization for MLIR\n");
  if (StringRef misuse = findMisuse(); !misuse.empty()) {
    llvm::WithColor::error() << misuse << "\n";
    return EXIT_FAILURE;
  }

  DialectRegistry registry;
  setUpRegistry(registry);
  MLIRContext context(registry);
  context.allowUnregisteredDialects(allowUnregistered);
  context.printOpOnDiagnostic(false);
  auto sources = std::make_shared<llvm::SourceMgr>();
  SourceMgrDiagnosticHandler diagnostics(*sources, &context);
  OutputFiles files = createOutputFiles(&context);
  LogicalResult result = mergeCommand ? mergeShards(&context, files)
                                      : useModel(sources, &context, files);
  return succeeded(result) ? EXIT_SUCCESS : EXIT_FAILURE;
}
