#include "minmax/Analysis/Compare.h"

#include "Judge.h"
#include "Trace.h"

#include "minmax/Execution/Run.h"

namespace mlir::minmax {

static LogicalResult measureCosts(const Workbench::Built &built,
                                  const Batch &batch,
                                  Comparison::Costs &costs) {
  constexpr double kMilliseconds = 200, kLeastCalls = 3, kMostCalls = 100;
  Profile unused;
  FailureOr<double> time = measureLatency(built.model, batch, 1, unused);
  if (succeeded(time))
    time = measureLatency(built.model, batch,
                          static_cast<unsigned>(std::clamp(
                              kMilliseconds / *time, kLeastCalls, kMostCalls)),
                          unused);
  costs = {built.bytes, time.value_or(0)};
  return time;
}

/// From the models as they would ship, without probes.
static LogicalResult compareWhole(const Workbench &bench, const Batches &all,
                                  Comparison &comparison) {
  FailureOr<Workbench::Built> quantized = bench.buildQuantized();
  if (failed(quantized))
    return failure();
  FailureOr<Workbench::Built> inFloat = bench.buildFloat();
  if (failed(inFloat))
    return failure();
  FailureOr<Judge> judge =
      Judge::create(bench.getStudy(), inFloat->model, all, /*memory=*/0);
  if (failed(judge))
    return failure();
  FailureOr<Score> score =
      judge->score(quantized->model, all, "comparing results");
  if (failed(score))
    return failure();
  comparison.score = *score;
  FailureOr<Batch> first = all.getSamples().read(0);
  return failure(
      failed(first) ||
      failed(measureCosts(*inFloat, *first, comparison.inFloat)) ||
      failed(measureCosts(*quantized, *first, comparison.quantized)));
}

FailureOr<Comparison> compare(const Study &study) {
  MLIRContext *context = study.entry.loc.getContext();
  FailureOr<Workbench> bench = Workbench::open(study);
  Batches all(study.samples, study.threads, context);
  Comparison comparison;
  if (failed(bench) || failed(compareWhole(*bench, all, comparison)))
    return failure();
  Silence repeated(context);
  FailureOr<Findings> findings = trace(*bench, {}, all, /*showsProgress=*/true);
  if (failed(findings))
    return failure();
  static_cast<Findings &>(comparison) = std::move(*findings);
  return comparison;
}

} // namespace mlir::minmax
