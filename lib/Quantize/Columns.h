// Rearranges the last axis of a tensor, whose size must be static.

#ifndef MINMAX_LIB_QUANTIZE_COLUMNS_H
#define MINMAX_LIB_QUANTIZE_COLUMNS_H

#include "minmax/Dialect/Shapes.h"

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

namespace mlir::minmax {

Value createZeroPad(ImplicitLocOpBuilder &b, Value value, ArrayRef<int64_t> low,
                    ArrayRef<int64_t> high);

/// Adds zeros up to a multiple of `size`.
Value padColumns(ImplicitLocOpBuilder &b, Value value, int64_t size);
Value takeColumns(ImplicitLocOpBuilder &b, Value value, int64_t count);

/// Into two axes, of which the last has `size`; and back.
Value splitColumns(ImplicitLocOpBuilder &b, Value value, int64_t size);
Value joinColumns(ImplicitLocOpBuilder &b, Value value);

/// Each column `times` over, up to `count` in all.
Value repeatColumns(ImplicitLocOpBuilder &b, Value value, int64_t times,
                    int64_t count);

/// Each of the first `kept` axes alone, and all the others of `rank` together.
SmallVector<ReassociationIndices> groupLastAxes(int64_t kept, int64_t rank);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_COLUMNS_H
