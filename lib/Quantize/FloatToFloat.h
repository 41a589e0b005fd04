// Ops that take floats and give floats, with quantized operands within.

#ifndef MINMAX_LIB_QUANTIZE_FLOATTOFLOAT_H
#define MINMAX_LIB_QUANTIZE_FLOATTOFLOAT_H

#include "Parameters.h"

namespace mlir::minmax {

/// Gives each of `ops`, which are contractions, the operands that its scheme
/// asks for.
void quantizeOperands(ArrayRef<QuantizableOpInterface> ops,
                      const Parameters &parameters);

/// Rewrites each such op under `root` as integer or narrow arithmetic.
void lowerFloatToFloatOps(Operation *root);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_FLOATTOFLOAT_H
