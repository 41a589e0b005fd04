// The `minmax` command: each subcommand opens files and calls a library.

#include "CommandLine.h"

#include "minmax/Analysis/Calibrate.h"
#include "minmax/Analysis/Compare.h"
#include "minmax/Analysis/QuantizeModel.h"
#include "minmax/Analysis/Tune.h"
#include "minmax/Dialect/Inlining.h"
#include "minmax/Execution/Compile.h"
#include "minmax/Execution/Files.h"
#include "minmax/Execution/MemoryLimit.h"
#include "minmax/Execution/Run.h"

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

CpuOptions getCpuOptions() { return {!portable, instructionSet, threads}; }

LogicalResult calibrateModel(ModuleOp module, const Entry &entry,
                             RangeMap &ranges) {
  FailureOr<Samples> samples = Samples::open(inputPaths, entry, batchSize);
  if (failed(samples))
    return failure();
  bool isShard = !statsPath.empty() && calibratedPath.getNumOccurrences() == 0;
  FailureOr<Measurements> measured =
      calibrate(module, entry, *samples,
                {getCpuOptions(), workers, distributions, isShard,
                 getIfGiven(sensitivityRuns)});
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

LogicalResult printAccuracy(const Tensor &scores, const Labels &labels) {
  FailureOr<int64_t> correct = labels.countCorrect(scores, 0, labels.size());
  if (succeeded(correct))
    llvm::outs() << llvm::format("accuracy %.2f %%\n",
                                 100.0 * static_cast<double>(*correct) /
                                     static_cast<double>(labels.size()));
  return correct;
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
  FailureOr<Samples> samples = Samples::open(inputPaths, entry, 0);
  FailureOr<Labels> labels = openLabels(labelsPath, entry);
  if (failed(samples) || failed(labels))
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
         failed(printAccuracy(results->front(), *labels))) ||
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

/// Keeps the file, if there is to be one, only if `writeRest` succeeds too.
LogicalResult writeIfAsked(StringRef path,
                           function_ref<void(raw_ostream &)> write,
                           function_ref<LogicalResult()> writeRest) {
  if (path.empty())
    return writeRest();
  return writeFile(
      path,
      [&](raw_ostream &os) {
        write(os);
        return writeRest();
      },
      FileKind::Findings);
}

LogicalResult quantizeAndSave(ModuleOp module) {
  FailureOr<QuantizeOutcome> outcome = quantizeModel(
      module, {.inputs = inputPaths,
               .function = functionName,
               .labels = labelsPath,
               .options = quantizeOptions,
               .minSqnr = getIfGiven(minSqnr).value_or(kSoundSqnr),
               .maxDrop = getIfGiven(maxDrop),
               .wantsReport = !reportPath.empty(),
               .cpu = getCpuOptions(),
               .threads = workers,
               .batchSize = studyBatchSize,
               .floatTolerance = getIfGiven(floatTolerance)});
  if (failed(outcome))
    return failure();
  auto writeReport = [&](raw_ostream &os) {
    Comparison report = outcome->report.value_or(Comparison());
    report.title = llvm::sys::path::filename(modelPath);
    report.options = StringRef(quantizeOptions + outcome->repair).trim();
    report.writeHtml(os);
  };
  if (failed(writeIfAsked(reportPath, writeReport, [&] {
        return writeIfAsked(
            recipeOutPath,
            [&](raw_ostream &os) { writeRecipe(os, outcome->rules); },
            [&] { return saveModule(*outcome->module, quantizedPath); });
      })))
    return failure();
  bool isOutputTaken =
      quantizedPath == "-" || reportPath == "-" || recipeOutPath == "-";
  outcome->print(isOutputTaken ? llvm::errs() : llvm::outs());
  return success();
}

LogicalResult compareModel(const Study &study) {
  FailureOr<Comparison> comparison = compare(study);
  if (failed(comparison))
    return failure();
  comparison->title = llvm::sys::path::filename(modelPath);
  comparison->options = quantizeOptions;
  if (failed(writeIfAsked(
          jsonPath, [&](raw_ostream &os) { comparison->writeJson(os); },
          [&] {
            return writeIfAsked(
                reportPath, [&](raw_ostream &os) { comparison->writeHtml(os); },
                [] { return success(); });
          })))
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

LogicalResult tuneModel(const Study &study) {
  bool meetsGoal = false;
  // Opened first, so that no search is lost to a bad path.
  LogicalResult written = writeFile(
      recipePath,
      [&](raw_ostream &os) -> LogicalResult {
        FailureOr<Tuned> tuned =
            tune(study, {getIfGiven(minSqnr), getIfGiven(maxDrop), timeBudget},
                 llvm::errs());
        if (failed(tuned))
          return failure();
        writeRecipe(os, tuned->rules);
        meetsGoal = tuned->meetsGoal;
        return success();
      },
      FileKind::Findings);
  return success(succeeded(written) && meetsGoal);
}

LogicalResult studyModel(ModuleOp module, const Entry &entry) {
  QuantizeOptions options;
  if (failed(parseOptions(quantizeOptions, options, module.getContext())))
    return failure();
  FailureOr<Samples> samples = Samples::open(inputPaths, entry, studyBatchSize);
  FailureOr<Labels> labels = openLabels(labelsPath, entry);
  if (failed(samples) || failed(labels))
    return failure();
  Study study{module,   entry,
              *samples, labelsPath.empty() ? nullptr : &*labels,
              options,  getCpuOptions(),
              workers,  getIfGiven(floatTolerance)};
  return compareCommand ? compareModel(study) : tuneModel(study);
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
                       MLIRContext *context) {
  OwningOpRef<ModuleOp> module = loadModule(modelPath, sources, context);
  if (!module)
    return failure();
  if (quantizeCommand)
    return quantizeAndSave(*module);
  if (calibrateCommand)
    inlineSharedFunctions(*module);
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
  if (compareCommand || tuneCommand) {
    attachStats(*module, *ranges);
    return studyModel(*module, *entry);
  }
  return runCommand ? runModel(*module, *entry)
                    : calibrateModel(*module, *entry, *ranges);
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  keepFreedPages();
  exitWhenOutOfMemory();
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
