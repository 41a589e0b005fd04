#include "minmax/IO/Tensor.h"

#include "llvm/ADT/APSInt.h"

namespace mlir::minmax {

template <typename From, typename Function>
static void mapElements(const Tensor &source, Tensor &result,
                        Function function) {
  const char *from = source.bytes.data();
  char *to = result.bytes.data();
  for (size_t i = 0, end = source.bytes.size() / sizeof(From); i < end; ++i) {
    From value;
    std::memcpy(&value, from + i * sizeof value, sizeof value);
    auto mapped = function(value);
    std::memcpy(to + i * sizeof mapped, &mapped, sizeof mapped);
  }
}

/// Every f16, by its bits.
static ArrayRef<float> getHalves() {
  static const auto halves =
      llvm::map_to_vector(llvm::seq(1 << 16), [](int bits) {
        return APFloat(APFloat::IEEEhalf(), APInt(16, bits)).convertToFloat();
      });
  return halves;
}

/// The bits of one element in another type, or nothing if it does not fit.
static std::optional<APInt> convertBits(const APInt &bits, Type from, Type to) {
  unsigned storedWidth = getByteWidth(to) * 8;
  if (auto real = dyn_cast<FloatType>(to)) {
    APFloat value(cast<FloatType>(from).getFloatSemantics(), bits);
    bool inexact = false;
    value.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &inexact);
    return value.bitcastToAPInt().zext(storedWidth);
  }
  llvm::APSInt value(bits, from.isUnsignedInteger());
  unsigned width = to.isIndex() ? 64 : to.getIntOrFloatBitWidth();
  bool isNatural = to.isUnsignedInteger() || width == 1;
  if (value.isNegative() ? isNatural || !bits.isSignedIntN(width)
                         : !bits.isIntN(isNatural ? width : width - 1))
    return std::nullopt;
  return value.extOrTrunc(storedWidth);
}

std::optional<Tensor> convertElements(Tensor tensor, Type element) {
  if (tensor.element == element)
    return tensor;
  if (isa<FloatType>(tensor.element) != isa<FloatType>(element))
    return std::nullopt;
  unsigned from = getByteWidth(tensor.element), to = getByteWidth(element);
  size_t count = tensor.bytes.size() / from;
  Tensor result{element, tensor.shape, std::vector<char>(count * to)};
  // Whole data sets are saved in these types, and APFloat is slow.
  if (element.isF32() && tensor.element.isF64()) {
    mapElements<double>(tensor, result,
                        [](double value) { return static_cast<float>(value); });
    return result;
  }
  if (element.isF32() && tensor.element.isF16()) {
    mapElements<uint16_t>(
        tensor, result,
        [halves = getHalves()](uint16_t bits) { return halves[bits]; });
    return result;
  }
  if (element.isF32() && tensor.element.isBF16()) {
    mapElements<uint16_t>(tensor, result,
                          [](uint16_t bits) { return uint32_t{bits} << 16; });
    return result;
  }
  for (size_t i = 0; i < count; ++i) {
    APInt bits(from * 8, 0);
    llvm::LoadIntFromMemory(
        bits, reinterpret_cast<uint8_t *>(&tensor.bytes[i * from]), from);
    std::optional<APInt> converted = convertBits(bits, tensor.element, element);
    if (!converted)
      return std::nullopt;
    llvm::StoreIntToMemory(
        *converted, reinterpret_cast<uint8_t *>(&result.bytes[i * to]), to);
  }
  return result;
}

template <typename Bits>
static std::optional<int64_t> findNaN(ArrayRef<char> bytes, FloatType type) {
  const llvm::fltSemantics &semantics = type.getFloatSemantics();
  // Only a magnitude above the greatest finite one needs the slow test. Floats
  // of one byte may have their NaN anywhere.
  uint64_t largest =
      APFloat::getLargest(semantics).bitcastToAPInt().getZExtValue();
  for (size_t i = 0; i < bytes.size() / sizeof(Bits); ++i) {
    Bits bits;
    std::memcpy(&bits, &bytes[i * sizeof bits], sizeof bits);
    if ((sizeof bits == 1 ||
         (bits & std::numeric_limits<Bits>::max() >> 1) > largest) &&
        APFloat(semantics, APInt(type.getWidth(), bits)).isNaN())
      return i;
  }
  return std::nullopt;
}

std::optional<int64_t> findNaN(const Tensor &tensor) {
  auto type = dyn_cast<FloatType>(tensor.element);
  switch (type ? getByteWidth(type) : 0) {
  case 1:
    return findNaN<uint8_t>(tensor.bytes, type);
  case 2:
    return findNaN<uint16_t>(tensor.bytes, type);
  case 4:
    return findNaN<uint32_t>(tensor.bytes, type);
  case 8:
    return findNaN<uint64_t>(tensor.bytes, type);
  default:
    return std::nullopt;
  }
}

std::vector<float> getFloats(Tensor tensor) {
  Type element = Float32Type::get(tensor.element.getContext());
  return getElements<float>(std::move(tensor), element);
}

} // namespace mlir::minmax
