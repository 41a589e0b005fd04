// The numbers that a `!quant.uniform` type holds.

#ifndef MINMAX_QUANTIZE_GRIDS_H
#define MINMAX_QUANTIZE_GRIDS_H

#include "minmax/Numerics/Uniform.h"

#include "mlir/IR/Types.h"

namespace mlir::minmax {

/// The one grid of a type, or that of each index or block. Empty unless all are
/// well formed, with codes of 2 to 16 bits.
std::vector<Uniform> getGrids(Type element);

} // namespace mlir::minmax

#endif // MINMAX_QUANTIZE_GRIDS_H
