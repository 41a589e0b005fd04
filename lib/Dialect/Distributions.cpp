#include "minmax/Dialect/Distributions.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Reshapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::minmax {

static constexpr std::pair<StringLiteral, std::vector<float> Channels::*>
    kChannelFields[] = {{"lowest", &Channels::lowest},
                        {"highest", &Channels::highest},
                        {"means", &Channels::means},
                        {"deviations", &Channels::deviations}};

std::optional<Channels> parseChannels(Attribute attribute) {
  auto keys = dyn_cast_if_present<DictionaryAttr>(attribute);
  if (!keys)
    return std::nullopt;
  Channels channels;
  for (auto [name, field] : kChannelFields) {
    auto values = keys.getAs<DenseF32ArrayAttr>(name);
    if (!keys.contains(name) &&
        (field == &Channels::means || field == &Channels::deviations))
      continue;
    if (!values)
      return std::nullopt;
    channels.*field = values.asArrayRef().vec();
    if ((channels.*field).size() != channels.size() ||
        !HostTensor{{}, channels.*field}.isFinite())
      return std::nullopt;
  }
  for (size_t i = 0; i < channels.size(); ++i)
    if (channels[i].isEmpty())
      return std::nullopt;
  if (auto rows = keys.getAs<IntegerAttr>("rows"))
    channels.rows = rows.getValue().trySExtValue().value_or(0);
  if (!channels.deviations.empty() &&
      (channels.means.empty() || channels.rows < 1))
    return std::nullopt;
  return channels;
}

DictionaryAttr buildChannels(MLIRContext *context, const Channels &channels) {
  NamedAttrList keys;
  for (auto [name, field] : kChannelFields)
    if (!(channels.*field).empty())
      keys.append(name, DenseF32ArrayAttr::get(context, channels.*field));
  if (channels.rows > 0)
    keys.append("rows", Builder(context).getI64IntegerAttr(channels.rows));
  return keys.getDictionary(context);
}

std::optional<Sensitivity> parseSensitivity(Attribute attribute) {
  auto keys = dyn_cast_if_present<DictionaryAttr>(attribute);
  if (!keys)
    return std::nullopt;
  auto gain = keys.getAs<FloatAttr>("gain");
  auto levels = keys.getAs<DenseF32ArrayAttr>("levels"),
       widths = keys.getAs<DenseF32ArrayAttr>("token_widths");
  if (!gain || !levels || !widths)
    return std::nullopt;
  Sensitivity parsed{static_cast<float>(gain.getValueAsDouble()),
                     levels.asArrayRef().vec(), widths.asArrayRef().vec()};
  return parsed.isValid() ? std::optional(parsed) : std::nullopt;
}

DictionaryAttr buildSensitivity(MLIRContext *context,
                                const Sensitivity &sensitivity) {
  Builder b(context);
  return b.getDictionaryAttr(
      {b.getNamedAttr("gain", b.getF32FloatAttr(sensitivity.gain)),
       b.getNamedAttr("levels", b.getDenseF32ArrayAttr(sensitivity.levels)),
       b.getNamedAttr("token_widths",
                      b.getDenseF32ArrayAttr(sensitivity.tokenWidths))});
}

std::optional<Histogram> parseHistogram(Attribute attribute) {
  auto keys = dyn_cast_if_present<DictionaryAttr>(attribute);
  if (!keys)
    return std::nullopt;
  auto exponent = keys.getAs<IntegerAttr>("exponent"),
       zeros = keys.getAs<IntegerAttr>("zeros");
  auto negative = keys.getAs<DenseI64ArrayAttr>("negative"),
       positive = keys.getAs<DenseI64ArrayAttr>("positive");
  if (!exponent || !zeros || !negative || !positive ||
      !exponent.getValue().isSignedIntN(16) ||
      !zeros.getValue().isSignedIntN(64))
    return std::nullopt;
  Histogram histogram{static_cast<int>(exponent.getValue().getSExtValue()),
                      zeros.getValue().getSExtValue(),
                      negative.asArrayRef().vec(), positive.asArrayRef().vec()};
  return histogram.isValid() ? std::optional(histogram) : std::nullopt;
}

DictionaryAttr buildHistogram(MLIRContext *context,
                              const Histogram &histogram) {
  Builder b(context);
  return b.getDictionaryAttr(
      {b.getNamedAttr("exponent", b.getI64IntegerAttr(histogram.exponent)),
       b.getNamedAttr("zeros", b.getI64IntegerAttr(histogram.zeros)),
       b.getNamedAttr("negative", b.getDenseI64ArrayAttr(histogram.negative)),
       b.getNamedAttr("positive", b.getDenseI64ArrayAttr(histogram.positive))});
}

int64_t countInputChannels(Operation *layer) {
  auto conv = dyn_cast<ConvOp>(layer);
  return shapeOf(layer->getOperand(1)).back() *
         (conv ? getGroupCount(conv) : 1);
}

SmallVector<std::pair<Operation *, PinOp>> findChannelPins(Operation *root) {
  SmallVector<std::pair<Operation *, PinOp>> found;
  // A pin serves only the layers that see it as its first one does.
  DenseMap<PinOp, Shape> views;
  root->walk([&](Operation *layer) {
    if (!isa<ConvOp, LinearOp>(layer) || !isF32Tensor(layer->getOperand(0)))
      return;
    Shape view{countInputChannels(layer)};
    Value source = skipReshapes<tensor::CastOp>(layer->getOperand(0));
    while (auto transpose = source.getDefiningOp<TransposeOp>()) {
      llvm::append_range(view, transpose.getPermutation());
      llvm::append_range(view, shapeOf(transpose));
      source = skipReshapes<tensor::CastOp>(transpose.getInput());
    }
    if (auto pin = source.getDefiningOp<PinOp>();
        pin && views.try_emplace(pin, view).first->second == view)
      found.emplace_back(layer, pin);
  });
  return found;
}

static PinOp findPinAfter(Value result) {
  constexpr int kMaxSteps = 8;
  for (int step = 0; step < kMaxSteps; ++step) {
    auto uses = llvm::make_filter_range(result.getUses(), [](OpOperand &use) {
      return !isa<tensor::DimOp>(use.getOwner());
    });
    if (!llvm::hasSingleElement(uses) || uses.begin()->getOperandNumber() != 0)
      return {};
    Operation *user = uses.begin()->getOwner();
    auto elementwise = dyn_cast<QuantizableOpInterface>(user);
    if (!elementwise || elementwise.isHeavy())
      return dyn_cast<PinOp>(user);
    result = user->getResult(0);
  }
  return {};
}

SmallVector<std::pair<Operation *, PinOp>> findResultPins(Operation *root) {
  SmallVector<std::pair<Operation *, PinOp>> found;
  root->walk([&](Operation *op) {
    if (isa<ConvOp, LinearOp, MatmulOp>(op) && isF32Tensor(op->getOperand(0)))
      if (PinOp pin = findPinAfter(op->getResult(0)))
        found.emplace_back(op, pin);
  });
  return found;
}

std::optional<Sensitivity> getSensitivity(Operation *op) {
  std::optional<Sensitivity> sensitivity =
      parseSensitivity(op->getAttr(kSensitivityKey));
  if (sensitivity &&
      sensitivity->levels.size() != (isa<MatmulOp>(op) ? 2U : 1U))
    sensitivity.reset();
  return sensitivity;
}

void moveStatsToLayers(Operation *root) {
  for (auto [op, pin] : findResultPins(root))
    if (DictionaryAttr sensitivity = pin.getSensitivityAttr())
      op->setAttr(kSensitivityKey, sensitivity);
  for (auto [layer, pin] : findChannelPins(root))
    if (DictionaryAttr channels = pin.getPerChannelAttr())
      layer->setAttr(kInputChannelsAttrName, channels);
  root->walk([](PinOp pin) {
    pin.removePerChannelAttr();
    pin.removeSensitivityAttr();
  });
}

std::optional<Channels> getInputChannels(Operation *layer) {
  if (!isa<ConvOp, LinearOp>(layer))
    return std::nullopt;
  std::optional<Channels> channels =
      parseChannels(layer->getAttr(kInputChannelsAttrName));
  if (channels &&
      static_cast<int64_t>(channels->size()) != countInputChannels(layer))
    channels.reset();
  return channels;
}

void setInputChannels(Operation *layer, const Channels &channels) {
  layer->setAttr(kInputChannelsAttrName,
                 buildChannels(layer->getContext(), channels));
}

int64_t findFirstChannel(Operation *layer, int64_t filter) {
  ArrayRef<int64_t> shape = shapeOf(layer->getOperand(1));
  int64_t groups = countInputChannels(layer) / shape.back();
  return filter / (shape.front() / groups) * shape.back();
}

void moveFactorsIntoWeights(Operation *layer, ArrayRef<float> factors) {
  ImplicitLocOpBuilder b(layer->getLoc(), layer);
  Value weight = layer->getOperand(1);
  int64_t columns = shapeOf(weight).back();
  HostTensor factor{Shape(shapeOf(weight).size(), 1), {}};
  factor.shape.back() = columns;
  if (countInputChannels(layer) != columns)
    factor.shape.front() = shapeOf(weight).front();
  for (int64_t filter = 0; filter < factor.shape.front(); ++filter)
    llvm::append_range(factor.values,
                       factors.slice(findFirstChannel(layer, filter), columns));
  layer->setOperand(1, createScaled(b, weight, factor));
  if (std::optional<Channels> channels = getInputChannels(layer))
    setInputChannels(layer, channels->divided(factors));
}

} // namespace mlir::minmax
