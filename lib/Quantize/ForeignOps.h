// Ops of other dialects, which bring their own integer form.

#ifndef MINMAX_LIB_QUANTIZE_FOREIGNOPS_H
#define MINMAX_LIB_QUANTIZE_FOREIGNOPS_H

#include "minmax/Dialect/Ops.h"
#include "minmax/Numerics/Scheme.h"

namespace mlir::minmax {

inline bool isForeign(Operation *op) {
  return !isa_and_present<MinMaxDialect>(op->getDialect());
}

/// If `op` is foreign and must stay in float whatever its ranges, the reason.
StringRef findForeignObstacle(QuantizableOpInterface op, const Scheme &scheme);

/// The codes of the result of a foreign quantized op, built before it. Null if
/// it has no form for its types.
Value buildIntegerForm(QuantizableOpInterface op);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_FOREIGNOPS_H
