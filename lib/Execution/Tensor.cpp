#include "minmax/Execution/Tensor.h"

#include "llvm/ADT/APSInt.h"

namespace mlir::minmax {

std::optional<Tensor> convertElements(Tensor tensor, Type element) {
  if (tensor.element == element)
    return tensor;
  if (isa<FloatType>(tensor.element) != isa<FloatType>(element))
    return std::nullopt;
  unsigned from = getByteWidth(tensor.element), to = getByteWidth(element);
  size_t count = tensor.bytes.size() / from;
  Tensor result{element, tensor.shape, std::vector<char>(count * to)};
  for (size_t i = 0; i < count; ++i) {
    APInt bits(from * 8, 0);
    llvm::LoadIntFromMemory(
        bits, reinterpret_cast<uint8_t *>(&tensor.bytes[i * from]), from);
    if (auto real = dyn_cast<FloatType>(element)) {
      APFloat value(cast<FloatType>(tensor.element).getFloatSemantics(), bits);
      bool inexact = false;
      value.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                    &inexact);
      bits = value.bitcastToAPInt();
    } else {
      constexpr unsigned kWide = 65;
      bool isUnsigned = tensor.element.isUnsignedInteger();
      bits = isUnsigned ? bits.zext(kWide) : bits.sext(kWide);
      unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
      // A signless integer holds either reading of its own width.
      bool isNatural =
          element.isUnsignedInteger() || width == 1 ||
          (isUnsigned && from == to && element.isSignlessInteger());
      if (isNatural ? !bits.isIntN(width) : !bits.isSignedIntN(width))
        return std::nullopt;
    }
    llvm::StoreIntToMemory(bits.zextOrTrunc(to * 8),
                           reinterpret_cast<uint8_t *>(&result.bytes[i * to]),
                           to);
  }
  return result;
}

} // namespace mlir::minmax
