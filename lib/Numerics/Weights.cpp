#include "minmax/Numerics/Weights.h"

#include <numeric>

namespace mlir::minmax {

int64_t accumulatorBound(llvm::ArrayRef<int8_t> row, int32_t bias,
                         int32_t reach) {
  int64_t sum = 0;
  for (int8_t weight : row)
    sum += std::abs(weight);
  return sum * reach + std::abs(int64_t{bias});
}

static void quantizeRow(llvm::ArrayRef<float> row, Uniform grid, int8_t *out) {
  for (float weight : row)
    *out++ = static_cast<int8_t>(grid.quantize(weight));
}

QuantizedWeights quantizeWeights(llvm::ArrayRef<float> weights,
                                 llvm::ArrayRef<float> bias, Uniform input,
                                 Codes codes) {
  constexpr double kInt32Max = std::numeric_limits<int32_t>::max();
  QuantizedWeights result;
  result.weights.resize(weights.size());
  size_t depth = weights.size() / bias.size();
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    llvm::ArrayRef<float> row = weights.slice(channel * depth, depth);
    int8_t *out = &result.weights[channel * depth];
    Uniform grid = Uniform::symmetric(Range::of(row), codes);
    double biasInInputSteps = double{bias[channel]} / input.scale;

    // A bias that overflows dwarfs the products, so little is lost by leaving
    // it 23 bits, which the one-instruction rescale can take.
    if (std::abs(biasInInputSteps) / grid.scale > kInt32Max)
      grid.scale = static_cast<float>(
          std::min<double>(std::abs(biasInInputSteps) * 0x1p-23,
                           std::numeric_limits<float>::max()));
    int32_t biasCode = 0;
    while (true) {
      quantizeRow(row, grid, out);
      biasCode = static_cast<int32_t>(
          std::clamp(std::nearbyint(biasInInputSteps / grid.scale), -kInt32Max,
                     kInt32Max));
      if (accumulatorBound({out, depth}, biasCode, input.codes.span()) <=
          std::numeric_limits<int32_t>::max())
        break;
      grid.scale *= 1.25f;
    }
    result.bias.push_back(biasCode);
    result.weightScales.push_back(grid.scale);
    result.biasScales.push_back(double{input.scale} * grid.scale);
  }
  return result;
}

std::vector<int32_t> foldZeroPoint(llvm::ArrayRef<int8_t> weights,
                                   std::vector<int32_t> bias,
                                   int32_t zeroPoint) {
  size_t depth = weights.size() / std::max<size_t>(bias.size(), 1);
  const int8_t *row = weights.data();
  for (int32_t &value : bias) {
    int64_t sum = std::accumulate(row, row + depth, 0);
    value = static_cast<int32_t>(value - sum * zeroPoint);
    row += depth;
  }
  return bias;
}

} // namespace mlir::minmax
