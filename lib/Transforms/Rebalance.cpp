// Both methods divide each channel of an activation by a factor, and multiply
// the weights that read it by the same.

#include "ScaleChannels.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Numerics/Median.h"
#include "minmax/Passes.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_REBALANCEPASS
#include "minmax/Passes.h.inc"

/// The greatest magnitude of the weights of each input or output channel.
static std::vector<float> measureWeights(ArrayRef<Operation *> layers,
                                         bool byInput) {
  std::vector<float> magnitudes;
  for (Operation *layer : layers) {
    ArrayRef<int64_t> shape = shapeOf(layer->getOperand(1));
    HostTensor weights = evaluate(layer->getOperand(1)).broadcastTo(shape);
    magnitudes.resize(byInput ? countInputChannels(layer) : shape.front());
    const float *next = weights.values.data();
    int64_t taps = countElements(shape.drop_front().drop_back());
    for (int64_t filter = 0; filter < shape.front(); ++filter) {
      float *first =
          &magnitudes[byInput ? findFirstChannel(layer, filter) : filter];
      for (int64_t tap = 0; tap < taps; ++tap)
        for (int64_t i = 0; i < shape.back(); ++i)
          first[byInput ? i : 0] =
              std::max(first[byInput ? i : 0], std::abs(*next++));
    }
  }
  return magnitudes;
}

/// `layers` share their input.
static void moveIntoWeights(ArrayRef<Operation *> layers,
                            ArrayRef<float> factors, bool folds) {
  std::vector<float> inverses;
  for (float factor : factors)
    inverses.push_back(1 / factor);
  std::optional<Channels> channels = getInputChannels(layers.front());
  if (channels)
    channels = channels->divided(factors);
  auto isTame = [](ArrayRef<float> values) {
    return llvm::all_of(values, [](float v) { return std::abs(v) < 0x1p30f; });
  };
  if (!isTame(factors) || !isTame(inverses) ||
      (channels && !isTame(channels->getMagnitudes())))
    return;

  Value input = layers.front()->getOperand(0);
  ImplicitLocOpBuilder b(input.getLoc(), input.getContext());
  b.setInsertionPointAfterValue(input);
  input = (folds ? foldFactors : applyFactors)(b, input, inverses);
  for (Operation *layer : layers) {
    layer->setOperand(0, input);
    moveFactorsIntoWeights(layer, factors);
  }
  if (channels)
    pinValue(input, channels->join());
}

static bool isOnlyReadBy(Value value, ArrayRef<Operation *> layers) {
  return value.getNumUses() == layers.size();
}

static void equalize(ArrayRef<Operation *> layers) {
  Value input = layers.front()->getOperand(0);
  Operation *first = findScalable(input, /*mustBeSole=*/true);
  std::optional<Channels> channels = getInputChannels(layers.front());
  if (!isa_and_present<ConvOp, LinearOp>(first) ||
      !isOnlyReadBy(input, layers) || getScheme(first).isFloat ||
      (!channels && input.getDefiningOp<PinOp>()))
    return;
  std::vector<float> factors = measureWeights(first, /*byInput=*/false);
  for (auto [factor, other] :
       llvm::zip_equal(factors, measureWeights(layers, /*byInput=*/true)))
    factor = factor > 0 && other > 0 ? std::sqrt(factor / other) : 1;

  // A dead channel has tiny weights and a real bias, which would grow until it
  // set the scale of the whole tensor.
  std::vector<float> sizes =
      channels ? channels->getMagnitudes() : std::vector<float>(factors.size());
  float limit = 2 * *llvm::max_element(sizes) / findMedian(factors);
  constexpr float kMaxRatio = 0x1p12f;
  for (auto [factor, size] : llvm::zip_equal(factors, sizes))
    factor = std::clamp(std::max(factor, limit > 0 ? size / limit : 0),
                        1 / kMaxRatio, kMaxRatio);
  moveIntoWeights(layers, factors, /*folds=*/true);
}

static void smooth(ArrayRef<Operation *> layers, double alpha,
                   bool integerNorms) {
  constexpr double kLeast = 1e-5;
  Value input = layers.front()->getOperand(0);
  std::optional<Channels> channels = getInputChannels(layers.front());
  bool folds =
      (isOnlyReadBy(input, layers) && findScalable(input, true)) ||
      (integerNorms && isa_and_present<NormOp>(findScalable(input, false)));
  // Between integer ops, a division would come after the rounding.
  if (!channels || (!folds && integerNorms &&
                    getScheme(layers.front()).isIntegerToInteger()))
    return;
  std::vector<float> factors = channels->getMagnitudes(), active;
  // A channel that was near zero in calibration may not be on other inputs, so
  // its factor is limited.
  constexpr float kLeastShare = 1.0f / 8;
  llvm::copy_if(factors, std::back_inserter(active),
                [](float magnitude) { return magnitude > 0; });
  if (active.empty())
    return;
  float floor = findMedian(active) * kLeastShare;
  for (auto [factor, weight] :
       llvm::zip_equal(factors, measureWeights(layers, /*byInput=*/true)))
    factor = static_cast<float>(
        std::max(std::pow(std::max(factor, floor), alpha) /
                     std::pow(std::max<double>(weight, kLeast), 1 - alpha),
                 kLeast));
  moveIntoWeights(layers, factors, folds);
}

/// Calls `visit` on the layers that `wants`, grouped by their input.
static void forEachInput(Operation *root,
                         function_ref<bool(Operation *, const Scheme &)> wants,
                         function_ref<void(ArrayRef<Operation *>)> visit) {
  llvm::MapVector<Value, SmallVector<Operation *>> readers;
  root->walk([&](Operation *op) {
    if (isa<ConvOp, LinearOp>(op) && isF32Tensor(op->getOperand(0)) &&
        wants(op, getScheme(op)) && isConstant(op->getOperand(1)))
      readers[op->getOperand(0)].push_back(op);
  });
  for (ArrayRef<Operation *> layers : llvm::make_second_range(readers))
    visit(layers);
  eraseDeadOps(root);
}

namespace {
struct Rebalance : impl::RebalancePassBase<Rebalance> {
  using Base::Base;

  void runOnOperation() override {
    forEachInput(
        getOperation(),
        [](Operation *, const Scheme &s) { return s.equalizes && !s.isFloat; },
        equalize);
    forEachInput(
        getOperation(),
        [](Operation *op, const Scheme &s) {
          return isa<LinearOp>(op) && s.smoothAlpha && s.roundsActivations();
        },
        [&](ArrayRef<Operation *> layers) {
          smooth(layers, getScheme(layers.front()).smoothAlpha.value_or(0),
                 integerNorms);
        });
  }
};
} // namespace

} // namespace mlir::minmax
