#include "minmax/Dialect/Distributions.h"

#include "minmax/Dialect/Reshapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::minmax {

static constexpr std::pair<StringLiteral, std::vector<float> Channels::*>
    kChannelFields[] = {{"lowest", &Channels::lowest},
                        {"highest", &Channels::highest},
                        {"means", &Channels::means}};

std::optional<Channels> parseChannels(Attribute attribute) {
  auto keys = dyn_cast_if_present<DictionaryAttr>(attribute);
  if (!keys)
    return std::nullopt;
  Channels channels;
  for (auto [name, field] : kChannelFields) {
    auto values = keys.getAs<DenseF32ArrayAttr>(name);
    if (!values && field == &Channels::means && !keys.contains(name))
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
  return channels;
}

DictionaryAttr buildChannels(MLIRContext *context, const Channels &channels) {
  NamedAttrList keys;
  for (auto [name, field] : kChannelFields)
    if (!(channels.*field).empty())
      keys.append(name, DenseF32ArrayAttr::get(context, channels.*field));
  return keys.getDictionary(context);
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

void moveChannelsToLayers(Operation *root) {
  for (auto [layer, pin] : findChannelPins(root))
    if (DictionaryAttr channels = pin.getPerChannelAttr())
      layer->setAttr(kInputChannelsAttrName, channels);
  root->walk([](PinOp pin) { pin.removePerChannelAttr(); });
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

} // namespace mlir::minmax
