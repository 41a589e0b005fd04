// The stats beyond a range, as attributes. docs/stats.md defines them.

#ifndef MINMAX_DIALECT_DISTRIBUTIONS_H
#define MINMAX_DIALECT_DISTRIBUTIONS_H

#include "minmax/Dialect/Ops.h"
#include "minmax/Numerics/Observer.h"

namespace mlir::minmax {

inline constexpr llvm::StringLiteral kPerChannelKey = "per_channel",
                                     kValueCountsKey = "value_counts";

/// Empty unless the attribute, which may be null, is well formed.
std::optional<Channels> parseChannels(Attribute attribute);
std::optional<Histogram> parseHistogram(Attribute attribute);
DictionaryAttr buildChannels(MLIRContext *context, const Channels &channels);
DictionaryAttr buildHistogram(MLIRContext *context, const Histogram &histogram);

/// The convolutions and linear layers under `root`, each with the pin whose
/// `per_channel` is about its input. Changes of layout may lie between them;
/// the channels are always those that the layer sees.
SmallVector<std::pair<Operation *, PinOp>> findChannelPins(Operation *root);

int64_t countInputChannels(Operation *layer);

/// Once layouts are settled, a layer holds the stats of its input's channels.
inline constexpr llvm::StringLiteral kInputChannelsAttrName = "input_channels";
void moveChannelsToLayers(Operation *root);
std::optional<Channels> getInputChannels(Operation *layer);
void setInputChannels(Operation *layer, const Channels &channels);

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_DISTRIBUTIONS_H
