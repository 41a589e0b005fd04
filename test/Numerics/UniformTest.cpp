#include "minmax/Numerics/Uniform.h"

#include <gtest/gtest.h>
#include <random>

namespace mlir::minmax {
namespace {

TEST(Uniform, MatchesOnnxRuntime) {
  struct Row {
    Range range;
    float scale;
    int32_t zeroPoint;
  };
  for (Row row :
       {Row{{-1.5, 2}, 0.01372549f, -19}, Row{{0, 6}, 0.02352941f, -128},
        Row{{2, 5.1}, 0.02f, -128}, Row{{-5.1, -2}, 0.02f, 127},
        Row{{-0.37, 11.9}, 0.04811765f, -120}}) {
    Uniform params = Uniform::asymmetric(row.range, kInt8Codes);
    EXPECT_FLOAT_EQ(params.scale, row.scale);
    EXPECT_EQ(params.zeroPoint, row.zeroPoint);
  }
}

TEST(Uniform, SymmetricLeavesOutTheLowestCode) {
  Uniform params = Uniform::symmetric({-12.7, 3}, {-127, 127});
  EXPECT_FLOAT_EQ(params.scale, 0.1f);
  EXPECT_EQ(params.zeroPoint, 0);
  EXPECT_EQ(params.quantize(-100), -127);
}

TEST(Uniform, TiesGoToEvenBeforeTheZeroPointIsAdded) {
  for (int32_t zeroPoint : {0, -19}) {
    Uniform params{1, zeroPoint, kInt8Codes};
    EXPECT_EQ(params.quantize(0.5f), zeroPoint);
    EXPECT_EQ(params.quantize(1.5f), zeroPoint + 2);
    EXPECT_EQ(params.quantize(2.5f), zeroPoint + 2);
    EXPECT_EQ(params.quantize(-2.5f), zeroPoint - 2);
  }
}

TEST(Uniform, Saturates) {
  Uniform params{1, 5, kInt8Codes};
  for (float real : {123.0f, 200.0f, 3e38f, INFINITY})
    EXPECT_EQ(params.quantize(real), 127);
  for (float real : {-134.0f, -3e38f, -INFINITY, NAN})
    EXPECT_EQ(params.quantize(real), -128);
}

TEST(Uniform, DegenerateRangesGetNormalScales) {
  for (Range range :
       {Range{0, 0}, Range{}, Range{0, 1e-44}, Range{-3.4e38, 3.4e38}}) {
    for (Uniform params : {Uniform::asymmetric(range, kInt8Codes),
                           Uniform::symmetric(range, {-127, 127})}) {
      EXPECT_TRUE(std::isnormal(params.scale) && params.scale > 0);
      EXPECT_TRUE(std::isnormal(params.inverseScale()));
      EXPECT_EQ(params.dequantize(params.quantize(0)), 0);
    }
  }
}

TEST(Uniform, ClipsNothingInsideTheRange) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> unit(-1, 1);
  for (int trial = 0; trial < 10000; ++trial) {
    float a = std::ldexp(unit(random), trial % 41 - 20);
    float b = std::ldexp(unit(random), trial % 37 - 18);
    Uniform params =
        Uniform::asymmetric({std::min(a, b), std::max(a, b)}, kInt8Codes);
    for (float real : {a, b, (a + b) / 2})
      ASSERT_NEAR(params.dequantize(params.quantize(real)), real,
                  0.5001 * params.scale);
    ASSERT_EQ(params.quantize(0), params.zeroPoint);
  }
}

} // namespace
} // namespace mlir::minmax
