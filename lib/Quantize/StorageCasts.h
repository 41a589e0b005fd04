// Integer ops work on signed bytes, whatever a quantized type says it stores.

#ifndef MINMAX_LIB_QUANTIZE_STORAGECASTS_H
#define MINMAX_LIB_QUANTIZE_STORAGECASTS_H

#include "QuantTypes.h"

namespace mlir::minmax {

/// Of `i32` for sums, and of `i8` for all else.
RankedTensorType getCodesType(Value value);

/// The signed codes of a quantized value. Other values are unchanged.
Value toCodes(ImplicitLocOpBuilder &b, Value value);

/// A copy of `op` on the codes of `operands`, with a result of `element`.
Operation *cloneOnCodes(ImplicitLocOpBuilder &b, Operation *op,
                        ValueRange operands, Type element);

/// A stand-in for the quantized value, which `toCodes` sees through.
Value fromCodes(ImplicitLocOpBuilder &b, Value codes, Type element);

/// Makes real conversions of the stand-ins that are still in use.
void finishStorageCasts(Operation *root);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_STORAGECASTS_H
