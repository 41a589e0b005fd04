// Sums of products of codes, with zero points of any kind.

#ifndef MINMAX_LIB_QUANTIZE_PRODUCTS_H
#define MINMAX_LIB_QUANTIZE_PRODUCTS_H

#include "Columns.h"
#include "StorageCasts.h"

namespace mlir::minmax {

/// `codes - zeroPoint - zeros`. `zeros` may be null. It broadcasts, and must
/// not vary along the axes that a product sums over.
struct Centred {
  Value codes;
  int32_t zeroPoint = 0;
  Value zeros = {};
};

/// The `i32` product of two batches of matrices.
Value multiplyMatrices(ImplicitLocOpBuilder &b, const Centred &lhs,
                       const Centred &rhs);

/// The `i32` sums of a convolution or linear layer on this input and bias. The
/// weights must have one group. A layer that pads takes no `zeros`.
Value applyLayer(ImplicitLocOpBuilder &b, Operation *layer,
                 const Centred &input, QuantizedWeights weights, Value bias);

/// `f32(sums) * (lhsScale * rhsScale)`.
Value scaleSums(ImplicitLocOpBuilder &b, Value sums, Value lhsScale,
                Value rhsScale);

/// Rows of a table of codes, which are picked before they are unpacked.
Value gatherCodes(ImplicitLocOpBuilder &b, Value table, Value indices);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_PRODUCTS_H
