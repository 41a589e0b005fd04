// Ops that take floats and give floats, with quantized operands within.

#ifndef MINMAX_LIB_QUANTIZE_ISOLATED_H
#define MINMAX_LIB_QUANTIZE_ISOLATED_H

#include "Ranges.h"

namespace mlir::minmax {

/// Gives each of `ops`, which are heavy, the operands that its scheme asks for.
void isolate(ArrayRef<QuantizableOpInterface> ops, const Ranges &ranges);

/// Rewrites each such op under `root` as integer or narrow arithmetic.
void lowerIsolatedOps(Operation *root);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_ISOLATED_H
