#include "Scorer.h"

#include "minmax/Execution/Run.h"

#include <mutex>

namespace mlir::minmax {

static FailureOr<Results> runBatch(std::optional<Runner> &runner,
                                   const Executable &model,
                                   const Batch &batch) {
  return runBatch(runner ? *runner : runner.emplace(model), batch);
}

Score compareResults(const Results &expected, const Results &actual,
                     bool hasViews) {
  Score score;
  for (auto [wanted, found] : llvm::zip_equal(expected, actual)) {
    std::vector<float> reference = getFloats(wanted), values = getFloats(found);
    // Rounding can change a size that depends on the data. Nothing matches
    // then.
    if (wanted.shape != found.shape)
      values.assign(reference.size(), 0);
    score.results.emplace_back().observe(reference, values);
    if (hasViews)
      score.views.emplace_back().observe(reference, values, wanted.shape);
  }
  return score;
}

FailureOr<Scorer> Scorer::create(const Study &study,
                                 const Executable &reference,
                                 const Batches &all, size_t memory) {
  Scorer scorer(study, reference);
  scorer.memoryLeft = memory;
  if (!study.labels)
    return scorer;
  if (study.labels->size() % all.countSamples() != 0)
    return study.labels->refuseCount(all.countSamples(), "samples");
  scorer.labelsPerSample = study.labels->size() / all.countSamples();
  return scorer;
}

LogicalResult Scorer::addClasses(Score &score, const Tensor &expected,
                                 const Tensor &actual,
                                 int64_t firstSample) const {
  ArrayRef<int64_t> shape = trimToClasses(expected.shape);
  if (!shape.empty() && shape.back() > 1 && expected.shape == actual.shape) {
    for (auto [wanted, found] :
         llvm::zip_equal(pickClasses(getFloats(expected), shape.back()),
                         pickClasses(getFloats(actual), shape.back()))) {
      ++score.rows;
      score.agreeing += wanted == found ? 1 : 0;
    }
  }
  if (!study.labels)
    return success();
  score.labelled = score.samples * labelsPerSample;
  for (auto [scores, correct] : {std::pair(&expected, &score.correctInFloat),
                                 std::pair(&actual, &score.correct)}) {
    FailureOr<int64_t> count = study.labels->countCorrect(
        *scores, firstSample * labelsPerSample, score.labelled);
    if (failed(count))
      return failure();
    *correct = *count;
  }
  return success();
}

FailureOr<Score> Scorer::score(const Executable &model, const Batches &batches,
                               StringRef progressLabel) {
  FailureOr<Score> all = measure(model, batches, progressLabel);
  if (failed(all))
    return failure();
  if (llvm::all_of(all->results,
                   [](const Fidelity &result) { return result.count == 0; }))
    return emitError(study.entry.loc)
           << "the float model gives no finite result on these samples, so "
              "there is nothing to compare";
  if (firstNaN && !std::exchange(hasWarned, true))
    emitWarning(study.entry.loc)
        << "the float model gives NaN, first for the batch from "
        << batches.describeSample(*firstNaN) << "; the SQNR leaves that out";
  return all;
}

FailureOr<Score> Scorer::measure(const Executable &model,
                                 const Batches &batches,
                                 StringRef progressLabel) {
  std::vector<std::optional<Runner>> inFloat(batches.countWorkers()),
      quantized(inFloat.size());
  std::mutex lock;
  auto getExpected = [&](size_t worker, int64_t number,
                         const Batch &batch) -> std::shared_ptr<const Results> {
    if (std::scoped_lock held(lock); remembered.contains(number))
      return remembered.at(number);
    FailureOr<Results> results = runBatch(inFloat[worker], reference, batch);
    if (failed(results))
      return nullptr;
    size_t bytes = sizeof(Results);
    for (const Tensor &result : *results)
      bytes += result.bytes.size();
    auto shared = std::make_shared<const Results>(std::move(*results));
    if (std::scoped_lock held(lock); bytes <= memoryLeft) {
      memoryLeft -= bytes;
      remembered[number] = shared;
    }
    return shared;
  };

  Score all;
  auto visit = [&](size_t worker, int64_t number, const Batch &batch) {
    std::shared_ptr<const Results> expected =
        getExpected(worker, number, batch);
    if (!expected)
      return failure();
    FailureOr<Results> actual = runBatch(quantized[worker], model, batch);
    if (failed(actual))
      return failure();
    Score own = compareResults(*expected, *actual, /*hasViews=*/true);
    int64_t first = batches.getFirstSample(number);
    own.samples = batches.countSamples(number);
    if (failed(addClasses(own, expected->front(), actual->front(), first)))
      return failure();
    bool hasNaN = llvm::any_of(*expected, [](const Tensor &result) {
      RangeObserver observer;
      observer.observe(getFloats(result));
      return observer.sawNaN;
    });
    std::scoped_lock held(lock);
    all.merge(own);
    if (hasNaN)
      firstNaN = std::min(first, firstNaN.value_or(first));
    return success();
  };
  if (failed(batches.forEach(progressLabel, visit)))
    return failure();
  return all;
}

/// How far the greatest score is ahead of the next.
static float findLead(std::vector<float> scores) {
  if (scores.size() < 2 || !HostTensor{{}, scores}.isFinite())
    return 0;
  std::partial_sort(scores.begin(), scores.begin() + 2, scores.end(),
                    std::greater<>());
  return scores[0] - scores[1];
}

FailureOr<Score> Scorer::boundDrop(const Executable &model,
                                   const Batches &batches, double points) {
  constexpr StringLiteral kLabel = "scoring";
  if (llvm::all_of(batches.getNumbers(),
                   [&](int64_t number) { return remembered.contains(number); }))
    return score(model, batches, kLabel);
  constexpr float kWrong = -1;
  std::vector<std::pair<float, int64_t>> leads;
  std::vector<std::optional<Runner>> runners(batches.countWorkers());
  std::mutex lock;
  auto visit = [&](size_t worker, int64_t number, const Batch &batch) {
    FailureOr<Results> results = runBatch(runners[worker], model, batch);
    if (failed(results))
      return failure();
    int64_t count = batches.countSamples(number) * labelsPerSample;
    FailureOr<int64_t> correct = study.labels->countCorrect(
        results->front(), batches.getFirstSample(number) * labelsPerSample,
        count);
    float lead = findLead(getFloats(results->front()));
    std::scoped_lock held(lock);
    leads.emplace_back(correct == count ? lead : kWrong, number);
    return LogicalResult(correct);
  };
  if (failed(batches.forEach(kLabel, visit)))
    return failure();
  llvm::sort(leads);
  auto order = llvm::to_vector(llvm::make_second_range(leads));

  Score all;
  ArrayRef<int64_t> left = order;
  size_t count = llvm::count(llvm::make_first_range(leads), kWrong);
  do {
    FailureOr<Score> part =
        measure(model, batches.take(left.take_front(count)), kLabel);
    if (failed(part))
      return failure();
    all.merge(*part);
    all.labelled = batches.countSamples() * labelsPerSample;
    left = left.drop_front(std::min(count, left.size()));
    count = (order.size() - left.size()) / 2 + batches.countWorkers();
  } while (!left.empty() && all.getDrop() > points);
  all.samples = batches.countSamples();
  all.isBound = !left.empty();
  return all;
}

} // namespace mlir::minmax
