#include "minmax/Numerics/Weights.h"

#include <gtest/gtest.h>
#include <random>

namespace mlir::minmax {
namespace {

struct Layer : QuantizedWeights {
  std::vector<int32_t> bias;

  Layer(std::vector<float> values, llvm::ArrayRef<float> reals,
        float inputScale) {
    auto rows = static_cast<int64_t>(reals.size());
    HostTensor weights{{rows, static_cast<int64_t>(values.size()) / rows},
                       std::move(values)};
    QuantizedWeights::operator=(quantizeWeights(weights, {}));
    bias = quantizeBias(reals, {inputScale, 0, kInt8Codes}, weights, *this);
  }
};

TEST(Weights, HaveOneScalePerRow) {
  Layer layer({1.27f, 0.5f, -127, 50}, {0, 0}, 1);
  EXPECT_NEAR(layer.scales[0], 0.01, 1e-9);
  EXPECT_NEAR(layer.scales[1], 1, 1e-7);
  EXPECT_EQ(layer.codes, (std::vector<int8_t>{127, 50, -127, 50}));
}

TEST(Weights, BiasTakesTheProductOfTheScales) {
  EXPECT_EQ(Layer({1.27f}, {1}, 0.1f).bias[0], 1000);
  EXPECT_EQ(Layer({1.27f}, {1}, 0.001f).bias[0], 100000);
}

TEST(Weights, RowOfZerosKeepsItsBias) {
  Layer layer({0, 0}, {0.3f}, 0.01f);
  EXPECT_EQ(layer.codes, (std::vector<int8_t>{0, 0}));
  EXPECT_TRUE(std::isnormal(layer.scales[0]));
  EXPECT_NEAR(layer.bias[0] * 0.01 * layer.scales[0], 0.3, 1e-6);
}

TEST(Weights, OverflowingBiasWidensOnlyItsOwnRow) {
  Layer layer({1e-7f, -1e-7f, 1.27f, 1}, {2, 2}, 0.01f);
  EXPECT_NEAR(layer.bias[0] * 0.01 * layer.scales[0], 2, 1e-6);
  EXPECT_NEAR(layer.scales[1], 0.01, 1e-9);
}

TEST(Weights, NoInputCanOverflowTheSum) {
  // Too many products; then a bias that fits only without the products.
  for (auto [depth, bias] : {std::pair{100000, 0.0f}, {100, -2.147e9f}}) {
    Layer layer(std::vector<float>(depth, 127), {bias}, 1);
    int64_t worst = std::abs(int64_t{layer.bias[0]});
    for (int8_t weight : layer.codes)
      worst += int64_t{255} * weight;
    EXPECT_LE(worst, INT32_MAX);
    EXPECT_GT(worst, INT32_MAX / 2);
    EXPECT_NEAR(layer.bias[0] * double{layer.scales[0]}, bias, 256);
  }
}

TEST(Weights, TinyGroupHasANormalScale) {
  QuantizedWeights weights =
      quantizeWeights({{1, 32}, std::vector<float>(32, 7e-8f)},
                      {{Format::Signed, 4, true}, Granularity::Group, 32});
  EXPECT_TRUE(std::isnormal(weights.scales[0]));
  EXPECT_EQ(weights.codes, std::vector<int8_t>(32, 7));
}

TEST(Weights, SszNeverHasMoreErrorThanMinMax) {
  std::mt19937 random(1);
  std::student_t_distribution<float> heavyTailed(3);
  double totals[2] = {};
  for (int trial = 0; trial < 2000; ++trial) {
    HostTensor row{{1, 1 + trial % 67}, {}};
    while (static_cast<int64_t>(row.values.size()) < row.shape.back())
      row.values.push_back(heavyTailed(random) +
                           (trial % 5 == 0 ? 4.0f : 0.0f));
    double errors[2] = {};
    for (int usesSsz : {0, 1}) {
      Format format{Format::Signed, 2 + trial % 7, trial % 2 == 0};
      std::vector<float> rounded =
          quantizeWeights(row, {format, Granularity::Channel, 1, usesSsz != 0})
              .dequantize();
      for (size_t i = 0; i < rounded.size(); ++i)
        errors[usesSsz] += std::pow(double{row.values[i]} - rounded[i], 2);
      totals[usesSsz] += errors[usesSsz];
    }
    ASSERT_LE(errors[1], errors[0]) << trial;
  }
  EXPECT_LT(totals[1], 0.9 * totals[0]);
}

} // namespace
} // namespace mlir::minmax
