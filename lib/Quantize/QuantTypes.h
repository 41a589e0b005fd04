// Between `!quant.uniform` types and the numbers that they hold.

#ifndef MINMAX_LIB_QUANTIZE_QUANTTYPES_H
#define MINMAX_LIB_QUANTIZE_QUANTTYPES_H

#include "minmax/Dialect/Shapes.h"
#include "minmax/Numerics/Uniform.h"

#include "mlir/Dialect/Quant/IR/Quant.h"

namespace mlir::minmax {

inline constexpr Codes kInt32Codes{INT32_MIN, INT32_MAX};

inline Type getStorageType(MLIRContext *context, Codes codes) {
  return IntegerType::get(context, codes.max > INT8_MAX ? 32 : 8);
}

inline Type getQuantType(MLIRContext *context, double scale, int32_t zeroPoint,
                         Codes codes) {
  return quant::UniformQuantizedType::get(
      quant::QuantizationFlags::Signed, getStorageType(context, codes),
      Float32Type::get(context), scale, zeroPoint, codes.min, codes.max);
}

inline Type getQuantType(MLIRContext *context, Uniform grid) {
  return getQuantType(context, grid.scale, grid.zeroPoint, grid.codes);
}

/// Symmetric, with one scale per index of `axis`.
inline Type getPerAxisType(MLIRContext *context, ArrayRef<double> scales,
                           int64_t axis, Codes codes) {
  return quant::UniformQuantizedPerAxisType::get(
      quant::QuantizationFlags::Signed, getStorageType(context, codes),
      Float32Type::get(context), scales, Shape(scales.size()),
      static_cast<int32_t>(axis), codes.min, codes.max);
}

/// The grid of a tensor that has one scale.
inline Uniform getGrid(Value value) {
  auto type = cast<quant::UniformQuantizedType>(getElementTypeOrSelf(value));
  return {static_cast<float>(type.getScale()),
          static_cast<int32_t>(type.getZeroPoint()),
          {static_cast<int32_t>(type.getStorageTypeMin()),
           static_cast<int32_t>(type.getStorageTypeMax())}};
}

inline ArrayRef<double> getChannelScales(Value value) {
  return cast<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(value))
      .getScales();
}

/// The step of the 32-bit values gathered from a table with a scale per row.
inline double getEmbeddingUnit(Value table) {
  return *llvm::max_element(getChannelScales(table)) * 0x1p-17;
}

/// Views stored integers as quantized values.
inline Value fromCodes(ImplicitLocOpBuilder &b, Value codes, Type element) {
  return quant::StorageCastOp::create(b, typeOf(codes).clone(element), codes);
}

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_QUANTTYPES_H
