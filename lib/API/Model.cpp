// Apart from the pipeline, so that a compiler that only quantizes links no JIT.

#include "minmax/API/Model.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Inlining.h"
#include "minmax/Execution/Compile.h"
#include "minmax/MinMax.h"

namespace mlir::minmax {

static constexpr unsigned kProfiledCalls = 10;

namespace {
/// A copy of the module for one job to change, with its stats set aside.
struct WorkingCopy {
  static FailureOr<WorkingCopy> of(ModuleOp source, StringRef function,
                                   bool willCalibrate = false) {
    OwningOpRef<ModuleOp> module = source.clone();
    if (willCalibrate)
      inlineSharedFunctions(*module);
    // First, since calibrated types hide the entry's float signature.
    FailureOr<RangeMap> ranges = takeStats(*module);
    if (failed(ranges))
      return failure();
    FailureOr<Entry> entry = Entry::find(*module, function);
    if (failed(entry))
      return failure();
    return WorkingCopy{std::move(module), std::move(*ranges),
                       std::move(*entry)};
  }

  OwningOpRef<ModuleOp> module;
  RangeMap ranges;
  Entry entry;
};
} // namespace

/// Opens the samples, and calls `job` with the study and the module's stats.
template <typename Outcome>
static FailureOr<Outcome> runStudy(
    FailureOr<WorkingCopy> copy, const SampleSource &source,
    const StudyOptions &options,
    function_ref<FailureOr<Outcome>(const Study &, const RangeMap &)> job) {
  if (failed(copy))
    return failure();
  FailureOr<Samples> samples =
      Samples::open(source, copy->entry, options.batchSize);
  FailureOr<Labels> labels = openLabels(source, copy->entry);
  if (failed(samples) || failed(labels))
    return failure();
  return job({options, *copy->module, copy->entry, *samples,
              labels->size() == 0 ? nullptr : &*labels},
             copy->ranges);
}

FailureOr<Entry> Model::findEntry() const {
  // The job itself will warn of the stats.
  Silence repeated(getModule().getContext());
  FailureOr<WorkingCopy> copy = WorkingCopy::of(*module, function);
  return failed(copy) ? FailureOr<Entry>() : copy->entry;
}

FailureOr<Measurements> Model::calibrate(const SampleSource &source,
                                         const CalibrateOptions &options) {
  FailureOr<WorkingCopy> copy =
      WorkingCopy::of(*module, function, /*willCalibrate=*/true);
  if (failed(copy))
    return failure();
  FailureOr<Samples> samples =
      Samples::open(source, copy->entry, options.batchSize);
  if (failed(samples))
    return failure();
  FailureOr<Measurements> measured = minmax::calibrate(
      *copy->module, std::move(copy->ranges), copy->entry, *samples, options);
  if (succeeded(measured))
    module = std::move(copy->module);
  return measured;
}

FailureOr<QuantizeOutcome>
Model::quantize(const SampleSource &samples, const StudyOptions &options,
                const QuantizeRequest &request) const {
  return runStudy<QuantizeOutcome>(
      WorkingCopy::of(*module, function, /*willCalibrate=*/true), samples,
      options, [&](const Study &study, const RangeMap &ranges) {
        return quantizeModel(study, ranges, request);
      });
}

FailureOr<Comparison> Model::compare(const SampleSource &samples,
                                     const StudyOptions &options) const {
  return runStudy<Comparison>(WorkingCopy::of(*module, function), samples,
                              options,
                              [](const Study &study, const RangeMap &ranges) {
                                attachStats(study.module, ranges);
                                return minmax::compare(study);
                              });
}

FailureOr<Tuned> Model::tune(const SampleSource &samples,
                             const StudyOptions &options, const Goal &goal,
                             raw_ostream &log) const {
  return runStudy<Tuned>(
      WorkingCopy::of(*module, function), samples, options,
      [&](const Study &study, const RangeMap &ranges) -> FailureOr<Tuned> {
        if (goal.maxDrop ? !study.labels : !goal.minSqnr)
          return emitError(study.entry.loc)
                 << "expected a goal: an SQNR, or a drop with labels";
        attachStats(study.module, ranges);
        return minmax::tune(study, goal, log);
      });
}

FailureOr<Executable>
Model::compile(const CpuOptions &options,
               const Instrumentation &instrumentation) const {
  FailureOr<WorkingCopy> copy = WorkingCopy::of(*module, function);
  if (failed(copy))
    return failure();
  TemporaryConstants packedWeights(copy->module->getContext());
  return Executable::compile(*copy->module, copy->entry, options,
                             instrumentation);
}

LogicalResult Model::compile(StringRef path, StringRef name,
                             const CpuOptions &options,
                             OutputFiles &files) const {
  FailureOr<WorkingCopy> copy = WorkingCopy::of(*module, function);
  if (failed(copy))
    return failure();
  TemporaryConstants packedWeights(copy->module->getContext());
  return compileToFile(*copy->module, copy->entry, options, path, name, files);
}

static LogicalResult addResults(const Executable &executable,
                                const Samples &samples, const Labels &labels,
                                RunOutcome &outcome) {
  Runner runner(executable);
  FailureOr<Results> results = runAll(runner, samples);
  if (failed(results))
    return failure();
  outcome.results = std::move(*results);
  if (labels.size() == 0)
    return success();
  FailureOr<int64_t> correct =
      labels.countCorrect(outcome.results.front(), 0, labels.size());
  outcome.accuracy = 100.0 * static_cast<double>(correct.value_or(0)) /
                     static_cast<double>(labels.size());
  return correct;
}

static LogicalResult addTimes(const Executable &executable,
                              const Samples &samples, const RunOptions &options,
                              Profile &profile, RunOutcome &outcome) {
  FailureOr<Batch> batch = samples.read(0);
  if (succeeded(batch))
    outcome.milliseconds = measureLatency(
        executable, *batch,
        options.repeat > 0 ? options.repeat : kProfiledCalls, profile);
  if (!outcome.milliseconds || !options.isProfiled)
    return success(outcome.milliseconds.has_value());
  FailureOr<MachineLimits> limits =
      options.cpu.tuned ? measureLimits(executable.getEntry().loc, options.cpu)
                        : MachineLimits();
  llvm::raw_string_ostream os(outcome.profile);
  profile.print(os, limits.value_or(MachineLimits()));
  return limits;
}

FailureOr<RunOutcome> Model::run(const SampleSource &source,
                                 const RunOptions &options) const {
  FailureOr<Entry> entry = findEntry();
  if (failed(entry))
    return failure();
  FailureOr<Samples> samples = Samples::open(source, *entry, 0);
  FailureOr<Labels> labels = openLabels(source, *entry);
  if (failed(samples) || failed(labels))
    return failure();
  Profile profile;
  FailureOr<Executable> executable =
      compile(options.cpu, options.isProfiled ? profile.getInstrumentation()
                                              : Instrumentation());
  RunOutcome outcome;
  if (failed(executable) ||
      (options.wantsResults &&
       failed(addResults(*executable, *samples, *labels, outcome))) ||
      ((options.repeat > 0 || options.isProfiled) &&
       failed(addTimes(*executable, *samples, options, profile, outcome))))
    return failure();
  return outcome;
}

LogicalResult calibrateModule(ModuleOp module, const CalibrateConfig &config) {
  Model model(module.clone(), config.function);
  CalibrateOptions options;
  options.distributions = config.distributions;
  options.batchSize = config.batchSize;
  if (failed(model.calibrate(SampleFiles(config.inputs), options)))
    return failure();
  module.getBodyRegion().takeBody(model.getModule().getBodyRegion());
  return success();
}

} // namespace mlir::minmax
