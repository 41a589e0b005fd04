// The numbers that a `!quant.uniform` type holds.

#ifndef MINMAX_QUANTIZE_QUANTPARAMS_H
#define MINMAX_QUANTIZE_QUANTPARAMS_H

#include "minmax/Numerics/Uniform.h"

#include "mlir/IR/Types.h"

namespace mlir::minmax {

/// The parameters of a type, or those of each index or block. Empty unless all
/// are well formed, with codes of 2 to 16 bits.
std::vector<Uniform> listParams(Type element);

} // namespace mlir::minmax

#endif // MINMAX_QUANTIZE_QUANTPARAMS_H
