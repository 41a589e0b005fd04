#include "minmax/Numerics/Weights.h"

#include <gtest/gtest.h>

namespace mlir::minmax {
namespace {

QuantizedWeights quantize(llvm::ArrayRef<float> weights,
                          llvm::ArrayRef<float> bias, float inputScale) {
  return quantizeWeights(weights, bias, {inputScale, 0, kInt8Codes},
                         kSymmetricInt8Codes);
}

TEST(Weights, HaveOneScalePerRow) {
  QuantizedWeights layer = quantize({1.27f, 0.5f, -127, 50}, {0, 0}, 1);
  EXPECT_NEAR(layer.weightScales[0], 0.01, 1e-9);
  EXPECT_NEAR(layer.weightScales[1], 1, 1e-7);
  EXPECT_EQ(layer.weights, (std::vector<int8_t>{127, 50, -127, 50}));
}

TEST(Weights, BiasTakesTheProductOfTheScales) {
  EXPECT_EQ(quantize({1.27f}, {1}, 0.1f).bias[0], 1000);
  EXPECT_EQ(quantize({1.27f}, {1}, 0.001f).bias[0], 100000);
}

TEST(Weights, RowOfZerosKeepsItsBias) {
  QuantizedWeights layer = quantize({0, 0}, {0.3f}, 0.01f);
  EXPECT_EQ(layer.weights, (std::vector<int8_t>{0, 0}));
  EXPECT_TRUE(std::isnormal(static_cast<float>(layer.weightScales[0])));
  EXPECT_NEAR(layer.bias[0] * layer.biasScales[0], 0.3, 1e-6);
}

TEST(Weights, OverflowingBiasWidensOnlyItsOwnRow) {
  QuantizedWeights layer = quantize({1e-7f, -1e-7f, 1.27f, 1}, {2, 2}, 0.01f);
  EXPECT_NEAR(layer.bias[0] * layer.biasScales[0], 2, 1e-6);
  EXPECT_NEAR(layer.weightScales[1], 0.01, 1e-9);
}

TEST(Weights, NoInputCanOverflowTheSum) {
  // Too many products; then a bias that fits only without the products.
  for (auto [depth, bias] : {std::pair{100000, 0.0f}, {100, -2.147e9f}}) {
    QuantizedWeights layer =
        quantize(std::vector<float>(depth, 127), {bias}, 1);
    int64_t worst = std::abs(int64_t{layer.bias[0]});
    for (int8_t weight : layer.weights)
      worst += int64_t{255} * weight;
    EXPECT_LE(worst, INT32_MAX);
    EXPECT_GT(worst, INT32_MAX / 2);
    EXPECT_NEAR(layer.bias[0] * layer.biasScales[0], bias, 256);
  }
}

TEST(Weights, AccumulatorBoundAddsMagnitudes) {
  EXPECT_EQ(accumulatorBound({-128, 3}, INT32_MIN, 255),
            (int64_t{1} << 31) + (int64_t{131} * 255));
}

} // namespace
} // namespace mlir::minmax
