// `vpmaddubsw` sums products of unsigned bytes and weights in 16 bits. That is
// exact for any bytes if neither the positive weights of a sum nor the negative
// ones come to more than 128.

#ifndef MINMAX_NUMERICS_SAFEWEIGHTS_H
#define MINMAX_NUMERICS_SAFEWEIGHTS_H

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace mlir::minmax {

struct Excess {
  int32_t index;
  int8_t weight;
};

/// Lowers weights of `row` until each 16-bit sum is exact, and returns what it
/// took off. Each sum adds one pair from each of `chain` groups of four
/// weights. The excess is padded to runs of four, whose pairs are exact too.
std::vector<Excess> takeExcess(llvm::MutableArrayRef<int8_t> row, size_t chain);

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_SAFEWEIGHTS_H
