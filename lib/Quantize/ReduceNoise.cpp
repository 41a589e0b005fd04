#include "Attention.h"
#include "Sites.h"
#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Numerics/Fidelity.h"
#include "minmax/Passes.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

#define GEN_PASS_DEF_REDUCENOISEPASS
#include "minmax/Passes.h.inc"

/// The part of its input's range in which a map is not flat. Beyond that, the
/// input may as well saturate.
static Range findLiveRange(MapOp map, Range input) {
  constexpr int kPoints = 2048;
  std::vector<float> points;
  for (int i = 0; i <= kPoints; ++i)
    points.push_back(
        static_cast<float>(input.min + input.width() * i / kPoints));
  std::optional<std::vector<float>> results = evaluateMap(map, points);
  if (!results || !HostTensor{{}, *results}.isFinite())
    return input;
  double tolerance = Range::of(*results).withZero().width() * 0x1p-11;
  int first = 0, last = kPoints;
  while (first < last &&
         std::abs((*results)[first + 1] - results->front()) <= tolerance)
    ++first;
  while (last > first &&
         std::abs((*results)[last - 1] - results->back()) <= tolerance)
    --last;
  return first < last ? Range{points[first], points[last]} : input;
}

/// Values that the only reader discards need no codes.
static void dropDiscardedValues(Survey &survey) {
  Ranges &ranges = survey.ranges;
  for (Operation *op : survey.ops) {
    if (!isa<MapOp, MaxPoolOp>(op) || op->getNumOperands() != 1 ||
        getScheme(op).isPlain)
      continue;
    Value input = op->getOperand(0);
    Range range = ranges.lookup(input),
          result = ranges.lookup(op->getResult(0));
    if (getSoleReader(input) != op || range.isEmpty() || result.isEmpty() ||
        !isF32Tensor(input))
      continue;
    if (auto map = dyn_cast<MapOp>(op); map && !survey.options.allowsFloats())
      ranges.set(input, findLiveRange(map, range));
    auto pad = skipReshapes<TransposeOp>(input).getDefiningOp<PadOp>();
    if (!pad || !isa<MaxPoolOp>(op) || ranges.lookup(pad.getInput()).isEmpty())
      continue;
    for (Value value = input; value != pad.getInput() && getSoleReader(value);
         value = value.getDefiningOp()->getOperand(0))
      ranges.set(value, result.join(ranges.lookup(pad.getInput())));
  }
}

static void explain(const Site &site) {
  if (site.chosen == 0)
    return;
  const Choice &choice = site.getChoice();
  SmallVector<StringRef> gifts;
  if (!choice.settings.empty())
    gifts.push_back(choice.settings.trim());
  if (choice.hasResidual)
    gifts.push_back("a second layer for the rest of its weights");
  for (Operation *op : site.products)
    emitRemark(op->getLoc()) << llvm::formatv(
        "this {0} gets {1}: in plain int8 its noise would leave {2:f1} dB",
        op->getName().stripDialect(),
        gifts.empty() ? "a scale for each channel" : llvm::join(gifts, " and "),
        toDecibels(site.choices.front().noise));
}

/// A prediction is rough, so only a ruined model is worth a warning.
static void warnIfRuined(const std::deque<Site> &sites,
                         const NoiseOptions &options) {
  constexpr double kRuined = 13;
  constexpr size_t kMostNamed = 5;
  std::vector<const Site *> measured;
  double noise = 0;
  for (const Site &site : sites) {
    if (site.isMeasured) {
      measured.push_back(&site);
      noise += site.getChoice().noise;
    }
  }
  if (toDecibels(noise) >= kRuined)
    return;
  std::ranges::stable_sort(measured, std::greater(), [](const Site *site) {
    return site->getChoice().noise;
  });
  InFlightDiagnostic warning =
      emitWarning(measured.front()->products.front()->getLoc());
  warning << llvm::formatv("this model is unlikely to hold {0}: expect an SQNR "
                           "of about {1:f0} dB; `minmax compare` measures it",
                           options.allowsFloats() ? "in this scheme"
                                                  : "in integers alone",
                           std::max(toDecibels(noise), 0.0));
  for (const Site *site : ArrayRef(measured).take_front(kMostNamed)) {
    Operation *op = site->products.front();
    if (double share = site->getChoice().noise / noise;
        share >= 0.02 || site == measured.front())
      warning.attachNote(op->getLoc())
          << llvm::formatv("{0:f0}% of the noise is from this {1}", 100 * share,
                           op->getName().stripDialect());
  }
}

static void chooseRoundings(ModuleOp module, const NoiseOptions &options) {
  Survey survey(module, options);
  dropDiscardedValues(survey);
  std::deque<Site> sites = findSites(survey, FloatRegions(survey));
  chooseByNoise(sites, getScheme(module).sqnrGoal);
  warnIfRuined(sites, options);
  for (const Site &site : sites) {
    if (options.explain)
      explain(site);
    applyChoice(site, survey.ranges);
    Operation *first = site.products.front();
    if (Scheme scheme = getScheme(first);
        options.allowsFloats() && scheme.isIntegerToInteger() &&
        !scheme.clips() && scheme.rangeMethod == RangeMethod::MinMax &&
        findAttention(first))
      divideAfterProduct(cast<MatmulOp>(first), survey.ranges);
  }
}

namespace {
struct ReduceNoise : impl::ReduceNoisePassBase<ReduceNoise> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (Scheme common = getScheme(module);
        !module->hasAttr(kMeasuredAttrName) || common.isPlain ||
        !common.isIntegerToInteger())
      return;
    NoiseOptions options{integerNorms, quantizedIo, strict, explain};
    chooseRoundings(module, options);
    eraseDeadOps(module);
    Survey survey(module, options);
    FloatRegions(survey).mark();
  }
};
} // namespace

} // namespace mlir::minmax
