#include "minmax/Accuracy/Compare.h"

#include "Scorer.h"
#include "Trace.h"

#include "minmax/Execution/Run.h"

namespace mlir::minmax {

/// From the models as they would ship, without probes.
static LogicalResult compareWhole(const TrialBuilder &trialBuilder,
                                  const Batches &all, const Batches &chosen,
                                  Comparison &comparison) {
  FailureOr<TrialBuilder::Built> quantized = trialBuilder.buildQuantized();
  if (failed(quantized))
    return failure();
  FailureOr<TrialBuilder::Built> inFloat = trialBuilder.buildFloat();
  if (failed(inFloat))
    return failure();
  FailureOr<Scorer> scorer = Scorer::create(trialBuilder.getStudy(),
                                            inFloat->model, all, /*memory=*/0);
  if (failed(scorer))
    return failure();
  FailureOr<Score> score =
      scorer->score(quantized->model, chosen, "comparing results");
  if (failed(score))
    return failure();
  comparison.score = *score;
  FailureOr<Batch> first = all.getSamples().read(0);
  return failure(
      failed(first) ||
      failed(measureCosts(*inFloat, *first, comparison.inFloat)) ||
      failed(measureCosts(*quantized, *first, comparison.quantized)));
}

FailureOr<Comparison> compare(const Study &study, ArrayRef<int64_t> only) {
  MLIRContext *context = study.entry.loc.getContext();
  FailureOr<TrialBuilder> trialBuilder = TrialBuilder::open(study);
  Batches all(study.samples, study.threads, context);
  Batches chosen = only.empty() ? all : all.take(only);
  Comparison comparison;
  if (failed(trialBuilder) ||
      failed(compareWhole(*trialBuilder, all, chosen, comparison)))
    return failure();
  Silence repeated(context);
  FailureOr<Findings> findings =
      trace(*trialBuilder, {}, chosen, /*showsProgress=*/true);
  if (failed(findings))
    return failure();
  static_cast<Findings &>(comparison) = std::move(*findings);
  return comparison;
}

} // namespace mlir::minmax
