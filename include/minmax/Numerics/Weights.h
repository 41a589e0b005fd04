// Quantizes the weights and bias of one layer.

#ifndef MINMAX_NUMERICS_WEIGHTS_H
#define MINMAX_NUMERICS_WEIGHTS_H

#include "minmax/Numerics/Uniform.h"

#include <vector>

namespace mlir::minmax {

/// The most products that one output may sum.
inline constexpr int64_t kMaxReduction = int64_t{1} << 22;

struct QuantizedWeights {
  std::vector<int8_t> weights;
  std::vector<int32_t> bias;
  /// Per output channel.
  std::vector<double> weightScales;
  std::vector<double> biasScales;
};

/// `weights` holds one row per entry of `bias`. A channel takes its symmetric
/// MinMax scale, unless some input could then overflow its i32 sum.
QuantizedWeights quantizeWeights(llvm::ArrayRef<float> weights,
                                 llvm::ArrayRef<float> bias, Uniform input,
                                 Codes codes);

/// The greatest magnitude of `bias + sum(x[i] * row[i])` for |x[i]| <= `reach`.
int64_t accumulatorBound(llvm::ArrayRef<int8_t> row, int32_t bias,
                         int32_t reach);

/// The bias that makes `sum(x[i] * row[i])` equal the sum with each `x[i]` less
/// `zeroPoint`, modulo 2^32.
std::vector<int32_t> foldZeroPoint(llvm::ArrayRef<int8_t> weights,
                                   std::vector<int32_t> bias,
                                   int32_t zeroPoint);

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_WEIGHTS_H
