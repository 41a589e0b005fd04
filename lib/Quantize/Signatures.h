// Quantized arguments and results.

#ifndef MINMAX_LIB_QUANTIZE_SIGNATURES_H
#define MINMAX_LIB_QUANTIZE_SIGNATURES_H

#include "Parameters.h"

#include "minmax/Numerics/Format.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::minmax {

/// Moves the casts at the edges of each public function out to its callers.
/// Arguments and results with no range stay float.
void quantizeSignatures(ModuleOp module, const Parameters &parameters,
                        Format format);

/// Replaces quantized types in signatures by their storage, and records their
/// parameters in the attributes `io.scale`, `io.zero_point` and `io.unsigned`.
void lowerSignatures(ModuleOp module);

/// Refuses a result that joins parts of which one scale would wipe one out.
LogicalResult checkResultsAreAlike(ModuleOp module, const Ranges &ranges);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_SIGNATURES_H
