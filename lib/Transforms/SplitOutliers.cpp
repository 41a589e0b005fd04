#include "ScaleChannels.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Numerics/Outliers.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <numeric>

namespace mlir::minmax {
#define GEN_PASS_DEF_SPLITOUTLIERSPASS
#include "minmax/Passes.h.inc"

/// A layer may grow by one channel in this many, in whole vectors.
static constexpr int64_t kChannelsPerCopy = 16, kVector = 8;
/// A split must narrow the range at least this much.
static constexpr double kLeastGain = 1.5;

/// `value` with the channels `extra` repeated at the end.
static Value appendChannels(ImplicitLocOpBuilder &b, Value value, Value extra) {
  int64_t axis = typeOf(value).getRank() - 1;
  return tensor::ConcatOp::create(
      b, axis, ValueRange{value, createGather(b, value, extra, axis)});
}

namespace {
struct SplitInput {
  Value value;
  /// The channel that each one copies.
  std::vector<int32_t> sources;
  Channels channels;
};
} // namespace

/// The linear layers of a transformer that follow a norm or an activation
/// function, where outliers gather in a few channels.
static SmallVector<std::pair<LinearOp, PinOp>> findCandidates(Operation *root) {
  SmallVector<std::pair<LinearOp, PinOp>> candidates;
  DenseSet<Block *> hasNorm;
  root->walk([&](NormOp norm) { hasNorm.insert(norm->getBlock()); });
  root->walk([&](LinearOp layer) {
    auto pin = skipReshapes(layer.getInput()).getDefiningOp<PinOp>();
    Operation *producer = skipReshapes<PinOp>(layer.getInput()).getDefiningOp();
    if (pin && producer && hasNorm.contains(layer->getBlock()) &&
        (isa<NormOp, MapOp, ClampOp, MulOp>(producer) ||
         producer->hasAttr(kKeepFloatAttrName)) &&
        getScheme(layer).isIntegerToInteger())
      candidates.emplace_back(layer, pin);
  });
  return candidates;
}

static SplitInput splitInput(LinearOp layer, PinOp pin, bool integerNorms) {
  Value input = layer.getInput();
  Channels stats = getInputChannels(layer).value_or(Channels());
  std::vector<float> magnitudes = stats.getMagnitudes();
  int64_t channels = shapeOf(input).back();
  int64_t budget = channels / kChannelsPerCopy / kVector * kVector;
  if (static_cast<int64_t>(magnitudes.size()) != channels || budget == 0)
    return {};
  budget = ChannelSplit::trimBudget(magnitudes, budget, kVector);
  ChannelSplit split = ChannelSplit::choose(magnitudes, budget);
  Range before = getRange(pin).withZero();
  Range after = before.clampedTo({-split.limit, split.limit});
  if (before.width() <= after.width() * kLeastGain)
    return {};

  // Without floats only a norm can divide, in a copy with other constants.
  if (integerNorms && !isa_and_present<NormOp>(findScalable(input, false)))
    return {};

  std::vector<float> shares;
  std::vector<int32_t> extra, sources(channels);
  for (auto [channel, copies] : llvm::enumerate(split.copies)) {
    shares.push_back(1.0f / static_cast<float>(copies));
    extra.insert(extra.end(), copies - 1, static_cast<int32_t>(channel));
  }
  std::iota(sources.begin(), sources.end(), 0);
  llvm::append_range(sources, extra);
  ImplicitLocOpBuilder b(input.getLoc(), input.getContext());
  b.setInsertionPointAfterValue(input);
  Value divided = (integerNorms ? foldFactors : applyFactors)(b, input, shares);
  Value value = appendChannels(b, divided, createConstant(b, budget, extra));
  pinValue(divided, after);
  return {value, sources, stats.transformed(shares, sources)};
}

namespace {
struct SplitOutliers : impl::SplitOutliersPassBase<SplitOutliers> {
  using Base::Base;

  void runOnOperation() override {
    // Queries, keys and values share one input.
    DenseMap<Value, SplitInput> inputs;
    for (auto [layer, pin] : findCandidates(getOperation())) {
      auto [entry, isNew] = inputs.try_emplace(layer.getInput());
      if (isNew)
        entry->second = splitInput(layer, pin, integerNorms);
      const auto &[input, columns, channels] = entry->second;
      if (!input || !isConstant(layer.getWeight()))
        continue;
      ImplicitLocOpBuilder b(layer.getLoc(), layer);
      setInputChannels(layer, channels);
      layer.getInputMutable().set(input);
      layer.getWeightMutable().set(createGather(
          b, layer.getWeight(),
          createConstant(b, static_cast<int64_t>(columns.size()), columns), 1));
    }
    eraseDeadOps(getOperation());
  }
};
} // namespace

} // namespace mlir::minmax
