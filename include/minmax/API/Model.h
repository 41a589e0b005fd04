// Everything that the `minmax` command does, as calls. See docs/embedding.md.

#ifndef MINMAX_API_MODEL_H
#define MINMAX_API_MODEL_H

#include "minmax/Accuracy/QuantizeModel.h"
#include "minmax/Accuracy/Tune.h"
#include "minmax/Calibration/Calibrate.h"
#include "minmax/Execution/Run.h"
#include "minmax/IO/OutputFiles.h"

namespace mlir::minmax {

struct RunOptions {
  CpuOptions cpu;
  /// Whether to run all samples, and not only to time the first batch.
  bool wantsResults = true;
  /// How many calls to time; for a profile, 10 unless given.
  unsigned repeat = 0;
  bool isProfiled = false;
};

struct RunOutcome {
  /// Each is joined along its first axis over all batches.
  Results results;
  /// The top-1 accuracy in percent, if there are labels.
  std::optional<double> accuracy;
  /// The median time of a call, if any were timed.
  std::optional<double> milliseconds;
  /// A table of the time of each kernel.
  std::string profile;
};

/// A float, calibrated or quantized module, and the function of it to use.
/// Failures come with a diagnostic, and change nothing.
class Model {
public:
  /// An empty `function` means the only public one.
  explicit Model(OwningOpRef<ModuleOp> module, StringRef function = "")
      : module(std::move(module)), function(function) {}

  ModuleOp getModule() const { return *module; }
  FailureOr<Entry> findEntry() const;

  /// Gives the module `minmax.stats`, and returns them in the form of a file.
  FailureOr<Measurements> calibrate(const SampleSource &source,
                                    const CalibrateOptions &options = {});

  /// From a float model to a quantized one that is measured to meet the goal.
  FailureOr<QuantizeOutcome>
  quantize(const SampleSource &samples, const StudyOptions &options = {},
           const QuantizeRequest &request = {}) const;

  /// These two need a calibrated model.
  FailureOr<Comparison> compare(const SampleSource &samples,
                                const StudyOptions &options = {}) const;
  FailureOr<Tuned> tune(const SampleSource &samples,
                        const StudyOptions &options, const Goal &goal,
                        raw_ostream &log) const;

  /// To machine code in memory, which a `Runner` calls.
  FailureOr<Executable>
  compile(const CpuOptions &options = {},
          const Instrumentation &instrumentation = {}) const;
  /// To `path`, a .so or .o file, and a header beside it. C names start with
  /// `name`, or if that is empty with the file's.
  LogicalResult compile(StringRef path, StringRef name,
                        const CpuOptions &options, OutputFiles &files) const;

  /// Compiles it in memory and calls it.
  FailureOr<RunOutcome> run(const SampleSource &source,
                            const RunOptions &options = {}) const;

private:
  OwningOpRef<ModuleOp> module;
  std::string function;
};

} // namespace mlir::minmax

#endif // MINMAX_API_MODEL_H
