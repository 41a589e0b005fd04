#include "minmax/Execution/Run.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/IO/Progress.h"
#include "minmax/Numerics/Median.h"
#include "minmax/Passes.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/Threading.h"

namespace mlir::minmax {

/// Cuts off the rows that come from copies in a short batch.
static void dropFiller(Tensor &result, const Batch &batch) {
  if (batch.real == batch.size || result.shape.empty() ||
      result.shape[0] != batch.size)
    return;
  result.bytes.resize(result.bytes.size() / batch.size * batch.real);
  result.shape[0] = batch.real;
}

FailureOr<Results> runBatch(Runner &runner, const Batch &batch) {
  if (failed(runner.call(batch.arguments)))
    return failure();
  Results results(runner.getResults());
  for (Tensor &result : results)
    dropFiller(result, batch);
  return results;
}

/// Once for each argument that is not yet `reported`.
static void warnOfNaN(const Entry &entry, const Samples &samples,
                      int64_t number, const Batch &batch,
                      llvm::BitVector &reported) {
  for (auto [index, argument] : llvm::enumerate(batch.arguments)) {
    std::optional<int64_t> element =
        reported[index] ? std::nullopt : findNaN(argument);
    if (!element)
      continue;
    reported.set(index);
    Samples::Origin origin = samples.findElement(number, index, *element);
    emitWarning(entry.loc) << entry.describeArgument(index)
                           << " holds NaN, first in sample " << origin.first
                           << " of " << origin.path
                           << "; its results may look ordinary, since no "
                              "integer stands for NaN";
  }
}

FailureOr<Results> runAll(Runner &runner, const Samples &samples) {
  const Executable &model = runner.getExecutable();
  SmallVector<Tensor> joined;
  llvm::BitVector hasNaN(model.getEntry().type.getNumInputs());
  Progress progress("running", samples.countBatches());
  for (int64_t number = 0; number < samples.countBatches(); ++number) {
    FailureOr<Batch> batch = samples.read(number);
    if (failed(batch))
      return failure();
    FailureOr<Results> results = runBatch(runner, *batch);
    if (failed(results))
      return failure();
    warnOfNaN(model.getEntry(), samples, number, *batch, hasNaN);
    for (auto [index, result] : llvm::enumerate(*results)) {
      if (result.shape.empty() && samples.countBatches() > 1)
        result.shape = {1};
      if (number == 0) {
        joined.push_back(std::move(result));
        continue;
      }
      if (ArrayRef(result.shape).drop_front() !=
          ArrayRef(joined[index].shape).drop_front())
        return emitError(model.getEntry().loc)
               << "cannot join the batches of result " << index
               << ": their shapes differ after the first axis";
      joined[index].shape[0] += result.shape[0];
      llvm::append_range(joined[index].bytes, result.bytes);
    }
    progress.advance();
  }
  return joined;
}

FailureOr<double> measureLatency(const Executable &model, const Batch &batch,
                                 unsigned count, Profile &profile) {
  Runner runner(model);
  std::vector<double> times;
  Progress progress("timing", count);
  for (unsigned i = 0; i < count; ++i) {
    auto start = std::chrono::steady_clock::now();
    profile.startCall();
    if (failed(runner.call(batch.arguments)))
      return failure();
    profile.finishCall();
    times.push_back(std::chrono::duration<double, std::milli>(
                        std::chrono::steady_clock::now() - start)
                        .count());
    progress.advance();
  }
  return findMedian(std::move(times));
}

/// Multiply-adds per second on one core.
static FailureOr<double> measurePeak(Location loc, StringRef isa,
                                     bool isFloat) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  FailureOr<func::FuncOp> function = createPeakKernel(*module, isa, isFloat);
  if (failed(function))
    return failure();
  int64_t work =
      (*function)->getAttrOfType<IntegerAttr>(kMultiplyAddsAttrName).getInt();
  Entry entry{function->getName().str(), function->getFunctionType(), loc};
  FailureOr<Executable> model =
      Executable::compile(*module, entry, {/*tuned=*/true, isa.str()});
  if (failed(model))
    return failure();
  Profile unused;
  FailureOr<double> milliseconds = measureLatency(*model, {}, 200, unused);
  if (failed(milliseconds))
    return failure();
  return static_cast<double>(work) * 1e3 / *milliseconds;
}

FailureOr<MachineLimits> measureLimits(Location loc,
                                       const CpuOptions &options) {
  FailureOr<double> integer = measurePeak(loc, options.isa, /*isFloat=*/false),
                    real = measurePeak(loc, options.isa, /*isFloat=*/true);
  if (failed(integer) || failed(real))
    return failure();
  unsigned cores =
      std::min(options.threads.value_or(1),
               llvm::hardware_concurrency().compute_thread_count());
  return MachineLimits{*integer * cores, *real * cores};
}

} // namespace mlir::minmax
