#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Evaluator.h"
#include "minmax/Dialect/OutlierCandidates.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Dialect/Stats.h"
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
  /// The channel that each added one copies.
  std::vector<int32_t> extra;
};
} // namespace

/// `input` with each channel multiplied by its share, before any rounding.
static Value divideChannels(ImplicitLocOpBuilder &b, Value input,
                            std::vector<float> shares, bool integerNorms) {
  Operation *producer = input.getDefiningOp();
  HostTensor factor{Shape(shapeOf(input).size(), 1), shares};
  factor.shape.back() = static_cast<int64_t>(shares.size());
  if (!integerNorms) {
    Value divided = createAffine(b, input, factor,
                                 HostTensor::splat(0, factor.shape.size()));
    divided.getDefiningOp()->setAttr(kKeepFloatAttrName, b.getUnitAttr());
    return divided;
  }
  // Without floats only a norm can do it, in a copy with other constants.
  if (shapeOf(input).back() != factor.shape.back())
    return {};
  SmallVector<Value> operands(producer->getOperands());
  if (isa<NormOp>(producer) && isConstant(operands[1]) &&
      isConstant(operands[2])) {
    for (Value &constant : llvm::drop_begin(operands))
      constant = createConstant(b, evaluate(constant) * factor);
  } else if (isa<PinOp>(producer) || isReshape(producer)) {
    operands[0] =
        divideChannels(b, operands[0], std::move(shares), integerNorms);
    if (!operands[0] || isa<PinOp>(producer))
      return operands[0];
  } else {
    return {};
  }
  Operation *copy = b.clone(*producer);
  copy->setOperands(operands);
  return copy->getResult(0);
}

static SplitInput splitInput(Value input, PinOp pin, bool integerNorms) {
  ArrayRef<float> magnitudes =
      pin.getChannelMagnitudes().value_or(ArrayRef<float>());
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

  SplitInput result;
  std::vector<float> shares;
  for (auto [channel, copies] : llvm::enumerate(split.copies)) {
    shares.push_back(1.0f / static_cast<float>(copies));
    result.extra.insert(result.extra.end(), copies - 1,
                        static_cast<int32_t>(channel));
  }
  ImplicitLocOpBuilder b(input.getLoc(), input.getContext());
  b.setInsertionPointAfterValue(input);
  Value divided = divideChannels(b, input, std::move(shares), integerNorms);
  if (!divided)
    return {};
  result.value =
      appendChannels(b, divided, createConstant(b, budget, result.extra));
  pinValue(divided, after);
  return result;
}

namespace {
struct SplitOutliers : impl::SplitOutliersPassBase<SplitOutliers> {
  using Base::Base;

  void runOnOperation() override {
    // Queries, keys and values share one input.
    DenseMap<Value, SplitInput> inputs;
    for (auto [layer, pin] : findOutlierCandidates(getOperation())) {
      auto [entry, isNew] = inputs.try_emplace(layer.getInput());
      if (isNew)
        entry->second = splitInput(layer.getInput(), pin, integerNorms);
      const auto &[input, extra] = entry->second;
      if (!input || !isConstant(layer.getWeight()))
        continue;
      ImplicitLocOpBuilder b(layer.getLoc(), layer);
      std::vector<int32_t> columns(shapeOf(layer.getWeight())[1]);
      std::iota(columns.begin(), columns.end(), 0);
      llvm::append_range(columns, extra);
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
