#include "minmax/Dialect/Stats.h"

namespace mlir::minmax {

static constexpr llvm::StringLiteral kChannelsKey = "channel_magnitudes";

bool isFloatTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isa<FloatType>(tensor.getElementType());
}

static FailureOr<double> parseBound(DictionaryAttr stats, StringRef key,
                                    EmitError emitError) {
  Attribute bound = stats.get(key);
  if (!bound)
    return emitError() << "'minmax.stats' has no '" << key
                       << "'; expected {min = <number>, max = <number>}";
  double value = 0;
  if (auto real = dyn_cast<FloatAttr>(bound))
    value = real.getValueAsDouble();
  else if (isa<IntegerAttr>(bound) && !isa<BoolAttr>(bound))
    value = cast<IntegerAttr>(bound).getValue().roundToDouble(
        !cast<IntegerAttr>(bound).getType().isUnsignedInteger());
  else
    return emitError() << "expected '" << key
                       << "' in 'minmax.stats' to be a number, but got "
                       << bound;
  if (!Range{value, value}.isFinite())
    return emitError() << "expected '" << key
                       << "' in 'minmax.stats' to be a finite f32, but got "
                       << value;
  return value;
}

static FailureOr<Stats> parseEntry(Attribute stats, Type type,
                                   EmitError emitError) {
  auto dictionary = dyn_cast<DictionaryAttr>(stats);
  if (!dictionary)
    return emitError() << "expected 'minmax.stats' to be a dictionary "
                          "{min = <number>, max = <number>}, but got "
                       << stats;
  if (!isFloatTensor(type))
    return emitError() << "expected 'minmax.stats' to describe a ranked float "
                          "tensor, but it stands on "
                       << type;
  FailureOr<double> min = parseBound(dictionary, "min", emitError);
  if (failed(min))
    return failure();
  FailureOr<double> max = parseBound(dictionary, "max", emitError);
  if (failed(max))
    return failure();
  if (*min > *max)
    return emitError() << "expected min <= max in 'minmax.stats', but got min "
                       << *min << " and max " << *max;
  Attribute channels = dictionary.get(kChannelsKey);
  if (!channels)
    return Stats({*min, *max});
  auto magnitudes = dyn_cast<DenseF32ArrayAttr>(channels);
  ArrayRef<int64_t> shape = cast<ShapedType>(type).getShape();
  if (!magnitudes || shape.empty() || magnitudes.size() != shape.back() ||
      !llvm::all_of(magnitudes.asArrayRef(),
                    [](float m) { return m >= 0 && std::isfinite(m); }))
    return emitError()
           << "expected '" << kChannelsKey
           << "' in 'minmax.stats' to be an array<f32> with one finite number "
              ">= 0 for each index of the last axis of "
           << type;
  return Stats({*min, *max}, magnitudes.asArrayRef().vec());
}

FailureOr<SmallVector<Stats>> parseStats(Attribute stats, TypeRange types,
                                         EmitError emitError) {
  if (types.empty())
    return emitError() << "expected 'minmax.stats' on a function argument or "
                          "on an op with a result";
  SmallVector<Attribute> entries{stats};
  if (types.size() > 1) {
    auto array = dyn_cast<ArrayAttr>(stats);
    if (!array || array.size() != types.size())
      return emitError() << "expected 'minmax.stats' to be an array of "
                         << types.size()
                         << " entries, one per result, with unit for none";
    entries = llvm::to_vector(array);
  }
  SmallVector<Stats> ranges(types.size());
  for (auto [range, entry, type] : llvm::zip_equal(ranges, entries, types)) {
    if (types.size() > 1 && isa<UnitAttr>(entry))
      continue;
    FailureOr<Stats> parsed = parseEntry(entry, type, emitError);
    if (failed(parsed))
      return failure();
    range = *parsed;
  }
  return ranges;
}

Attribute buildStats(MLIRContext *context, ArrayRef<Stats> all) {
  if (llvm::all_of(all, [](Range range) { return range.isEmpty(); }))
    return {};
  Builder b(context);
  SmallVector<Attribute> entries;
  for (const Stats &stats : all) {
    NamedAttrList keys;
    keys.append("min", b.getF64FloatAttr(stats.min));
    keys.append("max", b.getF64FloatAttr(stats.max));
    if (!stats.channelMagnitudes.empty())
      keys.append(kChannelsKey,
                  b.getDenseF32ArrayAttr(stats.channelMagnitudes));
    entries.push_back(stats.isEmpty() ? Attribute(b.getUnitAttr())
                                      : keys.getDictionary(context));
  }
  return entries.size() == 1 ? entries.front() : b.getArrayAttr(entries);
}

PinOp pinValue(Value value, const Stats &stats) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  auto pin = PinOp::create(builder, value.getLoc(), TypeRange(value.getType()),
                           ValueRange(value));
  value.replaceAllUsesExcept(pin, pin);
  setRange(pin, stats);
  if (!stats.channelMagnitudes.empty())
    pin.setChannelMagnitudes(ArrayRef(stats.channelMagnitudes));
  return pin;
}

Range getRange(PinOp pin) {
  if (!pin.getMinAttr())
    return {};
  return {pin.getMinAttr().getValueAsDouble(),
          pin.getMaxAttr().getValueAsDouble()};
}

void setRange(PinOp pin, Range range) {
  if (!range.isFinite())
    return;
  pin.setMin(APFloat(range.min));
  pin.setMax(APFloat(range.max));
}

Value unpin(Value value) {
  while (auto pin = value.getDefiningOp<PinOp>())
    value = pin.getInput();
  return value;
}

} // namespace mlir::minmax
