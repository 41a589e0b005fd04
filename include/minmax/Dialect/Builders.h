// Creates pointwise ops, inferring their types.

#ifndef MINMAX_DIALECT_BUILDERS_H
#define MINMAX_DIALECT_BUILDERS_H

#include "minmax/Dialect/Constants.h"

namespace mlir::minmax {

/// The type of a pointwise op on `operands`.
inline RankedTensorType getBroadcastType(ValueRange operands, Type element) {
  return RankedTensorType::get(getBroadcastShape(operands), element);
}

/// A pointwise op without attributes, with the elements of its last operand.
template <typename Op, typename... Values>
Value createPointwise(ImplicitLocOpBuilder &b, Values... values) {
  SmallVector<Value> operands{values...};
  return Op::create(
      b, getBroadcastType(operands, getElementTypeOrSelf(operands.back())),
      values...);
}

inline Value createAffine(ImplicitLocOpBuilder &b, Value input,
                          const HostTensor &scale, const HostTensor &shift) {
  Value scaleValue = createConstant(b, scale);
  return createPointwise<AffineOp>(b, input, scaleValue,
                                   createConstant(b, shift));
}

inline Value createClamp(ImplicitLocOpBuilder &b, Value input, float min,
                         float max) {
  return ClampOp::create(b, input.getType(), input, APFloat(min), APFloat(max));
}

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_BUILDERS_H
