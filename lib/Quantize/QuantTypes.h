// Between `!quant.uniform` types and the numbers that they hold.

#ifndef MINMAX_LIB_QUANTIZE_QUANTTYPES_H
#define MINMAX_LIB_QUANTIZE_QUANTTYPES_H

#include "minmax/Dialect/StoredCodes.h"
#include "minmax/Quantize/QuantParams.h"

#include "mlir/Dialect/Quant/IR/Quant.h"

namespace mlir::minmax {

inline constexpr Codes kInt32Codes{INT32_MIN, INT32_MAX};

Type getQuantType(MLIRContext *context, double scale, int32_t zeroPoint,
                  Codes codes);

inline Type getQuantType(MLIRContext *context, Uniform params) {
  return getQuantType(context, params.scale, params.zeroPoint, params.codes);
}

/// With one scale per index of `axis`. Without `zeroPoints` it is symmetric.
Type getPerAxisType(MLIRContext *context, ArrayRef<double> scales, int64_t axis,
                    Codes codes, Shape zeroPoints = {});

/// The parameters of a tensor that has one scale, or the coarsest of its
/// channels'.
Uniform getParams(Value value);
/// Each channel's scale as a share of that, in a shape that broadcasts.
HostTensor getScaleShares(Value value);

/// Whether `value` has one scale, and codes that fit a byte.
bool isPerTensorByte(Value value);

/// A tensor of quantized elements, or for 8-bit floats a `minmax.decode`.
/// `mayShare` allows a type with one scale, if the rows do have just one.
Value createWeight(ImplicitLocOpBuilder &b, const QuantizedWeights &weights,
                   bool mayShare);

/// The inverse, but for the codes, which `readCodes` gives.
std::optional<QuantizedWeights> getWeightParameters(Value weight);

/// `codes` are the `i8` form of `weights`.
Value createDecode(ImplicitLocOpBuilder &b, Value codes,
                   const QuantizedWeights &weights);

/// The scales and the zero points, as constants with an axis for each of the
/// weights'. The last is that of the groups.
std::pair<Value, Value> createParameters(ImplicitLocOpBuilder &b,
                                         const QuantizedWeights &weights);

/// Null unless the format is an 8-bit float.
TypeAttr getFloat8Attr(MLIRContext *context, Format format);

/// The step of the 32-bit values gathered from a table with a scale per row.
inline double getEmbeddingUnit(ArrayRef<float> scales) {
  return *llvm::max_element(scales) * 0x1p-17;
}

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_QUANTTYPES_H
