#include "Normalizations.h"
#include "Parameters.h"
#include "QuantTypes.h"

#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::minmax {

/// The parameters of the whole operand, or those of each of its channels.
static std::vector<Uniform> fitOperandParams(OpOperand &operand, Range range,
                                             const Scheme &scheme) {
  auto fit = [&](Range own) {
    return scheme.activations.fit(own.clampedTo(scheme.clip));
  };
  std::optional<Channels> channels = getInputChannels(operand.getOwner());
  if (!scheme.needsChannels() || !channels)
    return {fit(range)};
  size_t size =
      scheme.granularity == Granularity::Group ? scheme.weights.groupSize : 1;
  std::vector<Uniform> allParams;
  while (allParams.size() < channels->size()) {
    size_t end = std::min(allParams.size() + size, channels->size());
    Range joined;
    for (size_t i = allParams.size(); i < end; ++i)
      joined = joined.join((*channels)[i]);
    allParams.resize(end, fit(joined));
  }
  return allParams;
}

namespace {
/// Tensors that must share their parameters are joined first, so no
/// result depends on the order of visits.
class MinMaxParameters : public Parameters {
public:
  MinMaxParameters(ArrayRef<QuantizableOpInterface> ops, const Ranges &ranges)
      : ranges(ranges) {
    for (QuantizableOpInterface op : ops) {
      Value result = op->getResult(0);
      classes.insert(result);
      for (OpOperand *operand : getActivations(op)) {
        classes.insert(operand->get());
        if (sharesParams(op, *operand, ranges))
          classes.unionSets(operand->get(), result);
      }
    }
    for (const auto *member : classes) {
      Value value = member->getData();
      Class &all = joined[classes.getLeaderValue(value)];
      all.range = all.range.join(ranges.lookup(value));
      if (std::optional<Scheme> own = findTensorScheme(value);
          own && own->isIntegerToInteger() &&
          (!all.scheme || isFiner(*own, *all.scheme)))
        all.scheme = own;
    }
    // A float that is rounded for such an op may be rounded otherwise for
    // others.
    for (QuantizableOpInterface op : ops)
      if (op->hasAttr(kEvensChannelsAttrName) &&
          !op->hasAttr(kReadsFloatAttrName))
        joined[classes.getLeaderValue(op->getOperand(0))].channelScale =
            cast<AffineOp>(*op);
  }

  Type getActivationType(Value value) const override {
    AffineOp channelScale =
        joined.at(classes.getLeaderValue(value)).channelScale;
    return channelScale ? getChannelScaleInputType(channelScale)
                        : getQuantType(value.getContext(), lookup(value));
  }

  Type getChannelScaleInputType(AffineOp channelScale) const override {
    Uniform params = lookup(channelScale);
    int64_t channels = shapeOf(channelScale).back();
    HostTensor factors = evaluate(channelScale.getScale());
    factors.values.resize(channels, float{factors.values.front()});
    SmallVector<double> scales;
    for (float factor : factors.values)
      scales.push_back(params.scale / factor);
    return getPerAxisType(channelScale.getContext(), scales,
                          channelScale.getType().getRank() - 1, params.codes,
                          Shape(channels, params.zeroPoint));
  }

  Type getMaskType(Value mask, Value scores) const override {
    Range range = ranges.lookup(mask);
    range.min = std::max(range.min,
                         range.max - ranges.lookup(scores).withZero().width() -
                             kSilencingGap);
    return getQuantType(mask.getContext(),
                        Uniform::asymmetric(range, kInt8Codes));
  }

  Type getSignatureType(Value tensor, Format format) const override {
    Range range = ranges.lookup(tensor);
    return range.isEmpty()
               ? Type()
               : getQuantType(tensor.getContext(), format.fit(range));
  }

  std::vector<Uniform> getOperandParams(OpOperand &operand) const override {
    return fitOperandParams(operand, ranges.lookup(operand.get()),
                            getScheme(operand.getOwner()));
  }

  std::optional<LayerConstants>
  quantizeConstants(QuantizableOpInterface op) const override {
    return LayerConstants::quantize(op, getScheme(op));
  }

private:
  Uniform lookup(Value value) const {
    const Class &all = joined.at(classes.getLeaderValue(value));
    Scheme scheme = all.scheme.value_or(Scheme());
    return scheme.activations.fit(all.range.clampedTo(scheme.clip));
  }

  static bool sharesParams(QuantizableOpInterface op, OpOperand &operand,
                           const Ranges &ranges) {
    OperandRole role = op.getOperandRole(operand.getOperandNumber());
    if (role != OperandRole::Rescaled)
      return role == OperandRole::SharedScale;
    return operand.get().hasOneUse() &&
           ranges.lookup(op->getResult(0))
               .contains(ranges.lookup(operand.get()));
  }

  struct Class {
    Range range;
    std::optional<Scheme> scheme;
    /// If set, the class has a scale for each channel.
    AffineOp channelScale;
  };
  const Ranges &ranges;
  llvm::EquivalenceClasses<Value> classes;
  DenseMap<Value, Class> joined;
};

} // namespace

std::unique_ptr<Parameters>
fitMinMaxParameters(ArrayRef<QuantizableOpInterface> ops,
                    const Ranges &ranges) {
  return std::make_unique<MinMaxParameters>(ops, ranges);
}

} // namespace mlir::minmax
