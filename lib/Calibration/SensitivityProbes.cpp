#include "SensitivityProbes.h"

#include "Probes.h"
#include "Workers.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Shapes.h"
#include "minmax/Execution/Run.h"
#include "minmax/IO/Messages.h"
#include "minmax/Numerics/ResultFidelity.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/xxhash.h"

#include <cfloat>
#include <deque>
#include <numbers>
#include <random>

namespace mlir::minmax {

static constexpr llvm::StringLiteral kDisturbName = "minmax_disturb";
/// Of the noise, beside the signal: well above the rounding of floats, and low
/// enough for a model to answer in proportion.
static constexpr float kAmplitude = 0x1p-9f;
/// By default a large model gets only the runs that these multiply-adds allow.
static constexpr double kMostWork = 7e11, kLeastRuns = 20, kMostRuns = 48;

namespace {
enum class Input : uint8_t { OfLayer, Lhs, Rhs };

struct Run {
  /// The products that get noise.
  LayerGroup noisy = {};
  /// If set, gets the levels of all inputs.
  std::vector<Sensitivity> *seen = nullptr;
};
} // namespace

static thread_local const Run *currentRun = nullptr;

static float findLevel(double squares, size_t count) {
  double level = std::sqrt(squares / static_cast<double>(count));
  return level < FLT_MAX ? static_cast<float>(level) : 0;
}

/// The root mean square of each of `count` interleaved channels.
static std::vector<float> findLevels(ArrayRef<float> values, size_t count) {
  std::vector<double> squares(count);
  for (size_t row = 0; row < values.size(); row += count)
    for (size_t i = 0; i < count; ++i)
      squares[i] += double{values[row + i]} * values[row + i];
  std::vector<float> levels(count);
  for (auto [level, sum] : llvm::zip_equal(levels, squares))
    level = findLevel(sum, values.size() / count);
  return levels;
}

/// A token is a row, or a column of a right operand.
static float findTokenWidth(const Probed &tensor, Input input) {
  size_t columns = input == Input::Rhs ? tensor.shape.back() : 1,
         length =
             countElements(tensor.shape.take_back(input == Input::Rhs ? 2 : 1));
  double squares = 0;
  for (size_t first = 0; first < tensor.size(); first += length) {
    ArrayRef<float> part = tensor.slice(first, length);
    if (columns == 1) {
      squares += std::pow(Range::of(part).withZero().width(), 2);
      continue;
    }
    ChannelObserver ends;
    ends.lowest = ends.highest = std::vector<float>(columns);
    ends.observe(part);
    for (auto [low, high] : llvm::zip_equal(ends.lowest, ends.highest))
      squares += std::pow(double{high} - low, 2);
  }
  return findLevel(squares, tensor.size() / length * columns);
}

/// Random inverse scales, close to those that `count` interleaved
/// channels will get. They vary, so that no value lies on all of them.
static std::vector<float> drawInverseSteps(ArrayRef<float> values, size_t count,
                                           uint32_t seed) {
  ChannelObserver ends;
  ends.lowest = ends.highest = std::vector<float>(count);
  ends.observe(values);
  std::minstd_rand random(seed + 1);
  std::vector<float> inverses;
  for (auto [low, high] : llvm::zip_equal(ends.lowest, ends.highest))
    inverses.push_back((48 + static_cast<float>(random() % 1024) / 32) /
                       std::max(high - low, kMinScale));
  return inverses;
}

/// Adds the errors of rounding, scaled down. Unlike white noise, they spare
/// zeros and are alike all over a plain background, where no average undoes
/// them.
static void addRoundingErrors(MutableArrayRef<float> values,
                              ArrayRef<float> inverses,
                              ArrayRef<float> levels) {
  constexpr float kRounder = 0x1.8p23f,
                  kSize = kAmplitude * 2 * std::numbers::sqrt3_v<float>;
  for (float *row = values.begin(); row != values.end(); row += levels.size()) {
    for (size_t i = 0; i < levels.size(); ++i) {
      float steps = row[i] * inverses.data()[i],
            error = ((steps + kRounder) - kRounder) - steps;
      row[i] += std::abs(error) <= 0.5f ? kSize * levels.data()[i] * error : 0;
    }
  }
}

static void disturb(int64_t product, int64_t kind, int64_t rank, void *source,
                    int64_t /*sameRank*/, void *destination) {
  Probed from(rank, source), to(rank, destination);
  llvm::copy(from, to.begin());
  if (!currentRun || from.empty())
    return;
  auto input = static_cast<Input>(kind);
  if (currentRun->seen) {
    Sensitivity &own = (*currentRun->seen)[product];
    // In a loop, the first turn stands for all.
    if (own.levels.size() == (input == Input::Rhs ? 1U : 0U)) {
      own.levels.push_back(findLevels(from, 1).front());
      own.tokenWidths.push_back(findTokenWidth(from, input));
    }
  }
  if (!currentRun->noisy.contains(product))
    return;
  // A layer's weights make up for the levels of its channels.
  size_t channels = input == Input::OfLayer ? from.shape.back() : 1;
  std::vector<float> levels = findLevels(from, channels),
                     inverses = drawInverseSteps(
                         from, channels,
                         static_cast<uint32_t>(product * 3 + kind));
  levels.resize(from.shape.back(), float{levels.front()});
  inverses.resize(levels.size(), float{inverses.front()});
  addRoundingErrors(to, inverses, levels);
}

SensitivityProbes::SensitivityProbes(ModuleOp module)
    : callee(declareProbe(module, kDisturbName, 2, 2)) {}

std::pair<StringRef, void *> SensitivityProbes::getCallback() {
  return {kDisturbName, reinterpret_cast<void *>(disturb)};
}

void SensitivityProbes::add(Operation *product, size_t observer) {
  multiplyAdds += measureProduct(product).multiplyAdds;
  ImplicitLocOpBuilder b(product->getLoc(), product);
  auto route = [&](unsigned index, Input input) {
    Value kind = arith::ConstantIntOp::create(b, std::to_underlying(input), 64);
    product->setOperand(index,
                        filterThroughProbe(b, callee, places.size(), kind,
                                           product->getOperand(index)));
  };
  route(0, isa<MatmulOp>(product) ? Input::Lhs : Input::OfLayer);
  if (isa<MatmulOp>(product))
    route(1, Input::Rhs);
  places.push_back(observer);
}

namespace {
struct Choice {
  int64_t hash = INT64_MAX, batch = 0, sample = 0;
};
} // namespace

static FailureOr<Choice> chooseSample(const Batches &batches) {
  Choice lowest;
  for (int64_t number : batches.getNumbers()) {
    for (int64_t sample = 0; sample < batches.countSamples(number); ++sample) {
      FailureOr<Batch> alone = batches.getSamples().read(number, sample);
      if (failed(alone))
        return failure();
      uint64_t hash = 0;
      for (const Tensor &argument : alone->arguments)
        hash = hash * 31 + llvm::xxh3_64bits(StringRef(argument.bytes.data(),
                                                       argument.bytes.size()));
      // Few enough bits for a number in JSON.
      if (auto own = static_cast<int64_t>(hash >> 17); own < lowest.hash)
        lowest = {own, number, sample};
    }
  }
  return lowest;
}

static FailureOr<Results> runWith(const Run &run, Runner &runner,
                                  const Batch &batch) {
  currentRun = &run;
  llvm::scope_exit done([] { currentRun = nullptr; });
  return runBatch(runner, batch);
}

/// That of the worst result. Noise that breaks the run is as bad as any.
static double findNoiseShare(const Results &expected,
                             const FailureOr<Results> &actual) {
  double worst = 0;
  for (auto [index, wanted] : llvm::enumerate(expected)) {
    if (failed(actual) || (*actual)[index].shape != wanted.shape)
      return 1;
    ResultFidelity fidelity;
    fidelity.observe(getFloats(wanted), getFloats((*actual)[index]),
                     wanted.shape);
    worst = std::max(worst, fidelity.getVerdict().noiseShare);
  }
  return std::min(worst, 1.0);
}

static void shareOut(double noiseShare, MutableArrayRef<Sensitivity> group) {
  double added = 0;
  for (const Sensitivity &product : group)
    added +=
        static_cast<double>(product.levels.size()) * kAmplitude * kAmplitude;
  for (Sensitivity &product : group)
    product.gain = added > 0 ? static_cast<float>(noiseShare / added) : 0;
}

LogicalResult
SensitivityProbes::measure(const Executable &model, const Batches &batches,
                           std::optional<unsigned> givenRuns,
                           MutableArrayRef<TensorObserver> observers) const {
  if (places.empty())
    return success();
  FailureOr<Choice> choice = chooseSample(batches);
  if (failed(choice))
    return failure();
  // Every batch has run once, so a failure now is none of the user's.
  Silence failures(model.getEntry().loc.getContext(), /*dropsErrors=*/true);
  std::vector<Sensitivity> seen;
  FailureOr<Batch> batch = failure();
  FailureOr<Results> expected = failure();
  // A first axis that is not one of samples may have to stay whole.
  for (std::optional<int64_t> only : {std::optional(choice->sample), {}}) {
    Runner runner(model);
    seen.assign(places.size(), {});
    batch = batches.getSamples().read(choice->batch, only);
    if (succeeded(batch))
      expected = runWith({.seen = &seen}, runner, *batch);
    if (succeeded(expected))
      break;
  }
  if (failed(expected))
    return success();

  size_t runs = givenRuns.value_or(static_cast<size_t>(
      std::clamp(kMostWork / multiplyAdds, kLeastRuns, kMostRuns)));
  std::deque<Runner> runners;
  while (runners.size() < std::min(batches.countThreads(), runs))
    runners.emplace_back(model);
  Workers workers(runners.size(), "measuring sensitivity",
                  std::min(runs, places.size()));
  (void)workers.measureInGroups(
      places.size(), runs, [&](size_t worker, LayerGroup group) {
        shareOut(findNoiseShare(*expected,
                                runWith({group}, runners[worker], *batch)),
                 MutableArrayRef(seen).slice(group.first, group.size()));
        return FailureOr<double>(seen[group.first].gain *
                                 static_cast<float>(group.size()));
      });

  for (auto [place, sensitivity] : llvm::zip_equal(places, seen)) {
    if (!sensitivity.isValid())
      continue;
    observers[place].sensitivity = sensitivity;
    observers[place].sampleHash = choice->hash;
  }
  return success();
}

} // namespace mlir::minmax
