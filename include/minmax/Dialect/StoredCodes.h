// Constants of codes, which are packed if they are narrow.

#ifndef MINMAX_DIALECT_STOREDCODES_H
#define MINMAX_DIALECT_STOREDCODES_H

#include "minmax/Dialect/Constants.h"
#include "minmax/Numerics/Packing.h"
#include "minmax/Numerics/Weights.h"

namespace mlir::minmax {

Packing getPacking(UnpackOp op);

/// What a quantized type adds to a signed code to store it; 0 for other types.
int32_t getStorageOffset(Type element);

/// A tensor of `i8` or of a quantized type that holds these signed codes of
/// `width` bits. Unless that is 8, it must have two axes or more.
Value createCodes(ImplicitLocOpBuilder &b, RankedTensorType type,
                  const std::vector<int8_t> &codes, int width);

bool hasConstantCodes(Value value);
/// The inverse of `createCodes`. Empty unless `hasConstantCodes`.
std::vector<int8_t> readCodes(Value value);

/// The parameters of a constant decode or grouped_linear op, without its codes.
std::optional<QuantizedWeights> readParameters(DecodeOp op);
std::optional<QuantizedWeights> readParameters(GroupedLinearOp op);

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_STOREDCODES_H
