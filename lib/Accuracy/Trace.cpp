// Per batch, the float model runs and its layers' outputs are kept. The
// quantized one runs, compares, and leaves each layer's own error in their
// place. For a few batches, the float model then runs once more per layer, with
// that error added, to find what it does to the results.

#include "Trace.h"

#include "Calibration/Probes.h"
#include "Calibration/Workers.h"
#include "Scorer.h"
#include "TraceProbes.h"

#include <mutex>

namespace mlir::minmax {

/// Effects are measured on as many batches as this many multiply-adds allow,
/// some seconds' worth. An element costs as much time as several.
static constexpr double kEffectWork = 1e12, kWorkPerElement = 100;
static constexpr double kMostEffectBatches = 32;
/// If the work does not reach for one batch, layers share this many runs.
static constexpr double kLeastEffectRuns = 32;

//===----------------------------------------------------------------------===//
// What the models call
//===----------------------------------------------------------------------===//

namespace {
/// What all threads add to, under a lock per entry.
struct Tally {
  explicit Tally(Pairing &pairing)
      : pairing(pairing), watchLocks(pairing.watches.size()),
        layerLocks(pairing.layers.size()) {}

  Pairing &pairing;
  std::vector<std::mutex> watchLocks, layerLocks;
};

/// The values of one layer's output, from all the times that it ran in a call.
struct Tape {
  std::vector<float> values;
  size_t position = 0;

  /// Empty if the models have taken different paths.
  MutableArrayRef<float> takeNext(size_t count) {
    if (position + count > values.size())
      return {};
    position += count;
    return MutableArrayRef(values).slice(position - count, count);
  }
};

struct Tracer {
  Tracer(Tally &tally, const Executable &floatModel,
         const Executable &quantizedModel)
      : tally(tally), tapes(tally.layerLocks.size()), inFloat(floatModel),
        quantized(quantizedModel) {}

  FailureOr<Results> runBoth(const Batch &batch, bool adds);
  /// Runs the float model with the errors of `layers` added.
  FailureOr<Results> runDisturbed(const Batch &batch, ArrayRef<size_t> layers);

  Tally &tally;
  std::vector<Tape> tapes;
  Runner inFloat, quantized;
  bool isTallying = false;
  /// The layers whose errors the float model takes on. If none, it fills tapes.
  ArrayRef<size_t> disturbed;
};
} // namespace

static thread_local Tracer *tracing = nullptr;

static void watch(int64_t index, int64_t rank, void *descriptor) {
  if (!tracing->isTallying)
    return;
  Probed tensor(rank, descriptor);
  Tally &tally = tracing->tally;
  std::scoped_lock lock(tally.watchLocks[index]);
  Pairing::Watch &watched = tally.pairing.watches.begin()[index].second;
  watched.values->observe(tensor);
  for (auto &[key, rounding] : watched.roundings)
    rounding->observe(tensor);
}

static void pass(int64_t layer, int64_t depth, int64_t rank, void *from,
                 int64_t, void *to) {
  Probed output(rank, from), passed(rank, to);
  llvm::copy(output, passed.begin());
  Tape &tape = tracing->tapes[layer];
  if (tracing->disturbed.empty())
    llvm::append_range(tape.values, output);
  else if (llvm::is_contained(tracing->disturbed, layer))
    for (auto [value, error] : llvm::zip(passed, tape.takeNext(passed.size())))
      value += error;
  if (!tracing->isTallying)
    return;
  std::scoped_lock lock(tracing->tally.layerLocks[layer]);
  LayerFindings &found = tracing->tally.pairing.layers[layer];
  found.elements += static_cast<double>(output.size());
  found.multiplyAdds += static_cast<double>(output.size() * depth);
}

static void compareTwins(int64_t layer, int64_t rank, void *first, int64_t,
                         void *second) {
  Probed actual(rank, first), ideal(rank, second);
  MutableArrayRef<float> kept = tracing->tapes[layer].takeNext(actual.size());
  if (tracing->isTallying && !kept.empty()) {
    std::scoped_lock lock(tracing->tally.layerLocks[layer]);
    LayerFindings &found = tracing->tally.pairing.layers[layer];
    found.own.observe(ideal, actual);
    found.inherited.observe(kept, ideal);
    found.total.observe(kept, actual);
  }
  for (size_t i = 0; i < kept.size(); ++i) {
    float error = actual[i] - ideal[i];
    kept[i] = std::abs(error) < HUGE_VALF ? error : 0;
  }
}

FailureOr<Results> Tracer::runBoth(const Batch &batch, bool adds) {
  tracing = this;
  isTallying = adds;
  disturbed = {};
  for (Tape &tape : tapes)
    tape.values.clear();
  FailureOr<Results> expected = runBatch(inFloat, batch);
  for (Tape &tape : tapes)
    tape.position = 0;
  if (failed(expected) || failed(quantized.call(batch.arguments)))
    return failure();
  for (Tape &tape : tapes)
    tape.values.resize(std::exchange(tape.position, 0));
  return expected;
}

FailureOr<Results> Tracer::runDisturbed(const Batch &batch,
                                        ArrayRef<size_t> layers) {
  tracing = this;
  disturbed = layers;
  for (size_t layer : layers)
    tapes[layer].position = 0;
  return runBatch(inFloat, batch);
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

/// Divides a shared run's noise in proportion to each layer's own error.
static void shareEffect(const Score &together, ArrayRef<size_t> layers,
                        ArrayRef<LayerFindings> found,
                        MutableArrayRef<Score> effects) {
  double all = 0;
  for (size_t layer : layers)
    all += found[layer].own.getNoiseShare();
  for (size_t layer : layers) {
    effects[layer] = together;
    for (Fidelity &result : effects[layer].results)
      result.noise *= found[layer].own.getNoiseShare() / all;
  }
}

/// Fills in the effect of each layer. Returns how many samples that took.
static FailureOr<int64_t> measureEffects(std::deque<Tracer> &tracers,
                                         MutableArrayRef<LayerFindings> layers,
                                         const Batches &batches,
                                         StringRef label) {
  SmallVector<size_t> noisy;
  double work = 1;
  for (auto [index, layer] : llvm::enumerate(layers)) {
    work += layer.multiplyAdds + layer.elements * kWorkPerElement;
    if (layer.own.noise != 0)
      noisy.push_back(index);
  }
  double allRuns = kEffectWork * static_cast<double>(batches.size()) / work;
  Batches few = batches.takeSpread(static_cast<size_t>(std::clamp(
      allRuns / static_cast<double>(noisy.size()), 1.0, kMostEffectBatches)));
  size_t runs = std::min(
      noisy.size(), static_cast<size_t>(std::max(allRuns, kLeastEffectRuns)));

  Workers workers(tracers.size(), label, few.size() * (runs + tracers.size()));
  std::vector<Score> sums(layers.size()), effects(layers.size());
  for (int64_t number : few.getNumbers()) {
    FailureOr<Batch> batch = few.getSamples().read(number);
    std::vector<FailureOr<Results>> expected(tracers.size());
    auto recordErrors = [&](size_t, size_t tracer) -> LogicalResult {
      return expected[tracer] = tracers[tracer].runBoth(*batch, /*adds=*/false);
    };
    auto measure = [&](size_t worker, LayerGroup group) -> FailureOr<double> {
      auto chosen = ArrayRef(noisy).slice(group.first, group.size());
      FailureOr<Results> actual = tracers[worker].runDisturbed(*batch, chosen);
      if (failed(actual))
        return failure();
      Score score = compareResults(*expected[worker], *actual);
      shareEffect(score, chosen, layers, effects);
      return score.getWorst().getNoiseShare();
    };
    if (failed(batch) ||
        failed(workers.forEach(tracers.size(), recordErrors)) ||
        failed(workers.measureInGroups(noisy.size(), runs, measure)))
      return failure();
    for (size_t layer : noisy)
      sums[layer].merge(effects[layer]);
  }
  for (size_t layer : noisy)
    layers[layer].effect = sums[layer].getWorst().getNoiseShare();
  return few.countSamples();
}

FailureOr<Findings> trace(const TrialBuilder &trialBuilder,
                          ArrayRef<Rule> added, const Batches &batches,
                          bool showsProgress) {
  TemporaryConstants weights(trialBuilder.getStudy().entry.loc.getContext());
  FailureOr<Pairing> pairing = Pairing::create(trialBuilder, added);
  if (failed(pairing))
    return failure();
  probeQuantized(*pairing);
  probeFloat(*pairing);
  Instrumentation callbacks{
      {{kWatchName, reinterpret_cast<void *>(watch)},
       {kPassName, reinterpret_cast<void *>(pass)},
       {kCompareName, reinterpret_cast<void *>(compareTwins)}},
      {}};
  auto compile = [&](ModuleOp module) {
    TemporaryConstants packedWeights(module.getContext());
    return trialBuilder.compile(module, callbacks);
  };
  FailureOr<Executable> inFloat = compile(*pairing->inFloat);
  if (failed(inFloat))
    return failure();
  FailureOr<Executable> quantized = compile(*pairing->quantized);
  if (failed(quantized))
    return failure();

  Tally tally(*pairing);
  std::deque<Tracer> tracers;
  while (tracers.size() < batches.countThreads())
    tracers.emplace_back(tally, *inFloat, *quantized);
  if (failed(batches.forEach(
          showsProgress ? "comparing layers" : "",
          [&](size_t worker, int64_t, const Batch &batch) -> LogicalResult {
            return tracers[worker].runBoth(batch, /*adds=*/true);
          })))
    return failure();
  FailureOr<int64_t> samplesForEffects = measureEffects(
      tracers, pairing->layers, batches, showsProgress ? "ranking layers" : "");
  if (failed(samplesForEffects))
    return failure();

  Findings findings{{}, *samplesForEffects};
  auto samples = static_cast<double>(batches.countSamples());
  DenseMap<size_t, size_t> kept;
  for (auto [index, layer] : llvm::enumerate(pairing->layers)) {
    if (layer.elements == 0)
      continue;
    layer.elements /= samples;
    layer.multiplyAdds /= samples;
    kept[index] = findings.layers.size();
    findings.layers.push_back(std::move(layer));
  }
  auto renumber = [&](Port &port) {
    llvm::erase_if(port.readers, [&](size_t i) { return !kept.contains(i); });
    for (size_t &reader : port.readers)
      reader = kept.at(reader);
  };
  double allEffects = findings.sumEffects();
  for (LayerFindings &layer : findings.layers) {
    layer.share = allEffects > 0 ? layer.effect / allEffects : 0;
    llvm::for_each(layer.inputs, renumber);
    renumber(layer.output);
  }
  return findings;
}

} // namespace mlir::minmax
