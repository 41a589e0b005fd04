#include "minmax/Numerics/Multiplier.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

namespace mlir::minmax {
namespace {

constexpr int64_t kAnyInput = int64_t{1} << 31;

/// TOSA's SINGLE_ROUND, then the zero point and saturation.
int64_t rescale(int64_t input, Multiplier m, int32_t zeroPoint = 0) {
  int64_t half = int64_t{1} << (m.shift - 1);
  return std::clamp<int64_t>(((input * m.value + half) >> m.shift) + zeroPoint,
                             -128, 127);
}

/// What `minmax.fma_rescale` does, in wrapping 32-bit arithmetic.
int64_t rescaleByFma(int64_t input, Multiplier m, int32_t zeroPoint) {
  float sum =
      std::fma(static_cast<float>(input), static_cast<float>(m.toReal()),
               0x1.8p23f + static_cast<float>(zeroPoint));
  uint32_t bits = 0;
  std::memcpy(&bits, &sum, sizeof bits);
  return std::clamp(static_cast<int32_t>(bits - 0x4B400000U), -128, 127);
}

/// Tries the inputs around every rounding step, and the extremes.
std::optional<int64_t> findDisagreement(Multiplier m, int64_t bound,
                                        int32_t zeroPoint) {
  std::vector<int64_t> centres{0, bound, bound / 2, 1 << 24};
  for (int code = 0; code <= 256 && m.value != 0; ++code)
    centres.push_back(std::llround((code + 0.5) / m.toReal()));
  for (int64_t centre : centres)
    for (int64_t size = centre - 2; size <= centre + 2; ++size)
      for (int64_t input : {size, -size})
        if (std::abs(input) <= bound && input < kAnyInput &&
            rescale(input, m, zeroPoint) != rescaleByFma(input, m, zeroPoint))
          return input;
  return std::nullopt;
}

/// The greatest input bound that `isExactInFloat` accepts, or -1.
int64_t findGreatestBound(Multiplier m) {
  int64_t accepted = -1, refused = kAnyInput + 1;
  while (refused - accepted > 1) {
    int64_t middle = (accepted + refused) / 2;
    (m.isExactInFloat(middle) ? accepted : refused) = middle;
  }
  return accepted;
}

/// Powers of two and their neighbours, then random factors.
std::vector<double> sampleFactors(int least, int most) {
  std::vector<double> factors;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> fraction(1, 2);
  for (int exponent = least; exponent < most; ++exponent) {
    for (double edge : {1.0, 1 + 0x1p-22, 1.5, 2 - 0x1p-22, 2 - 0x1p-40})
      factors.push_back(std::ldexp(edge, exponent));
    for (int i = 0; i < 100; ++i)
      factors.push_back(std::ldexp(fraction(random), exponent));
  }
  return factors;
}

TEST(Multiplier, IsWithinOnePartIn2To23) {
  for (double real : sampleFactors(-32, 8))
    ASSERT_NEAR(Multiplier::approximate(real).toReal(), real, real * 0x1p-23);
}

TEST(Multiplier, StaysWithinTosaLimits) {
  std::vector<double> factors = sampleFactors(-70, 70);
  factors.insert(factors.end(), {0, 1e-300, 1e300});
  for (double real : factors) {
    Multiplier m = Multiplier::approximate(real);
    ASSERT_GE(m.value, 0) << real;
    ASSERT_GE(m.shift, 2) << real;
    ASSERT_LE(m.shift, 62) << real;
  }
}

TEST(Multiplier, TakesFactorsAboveOne) {
  Multiplier three = Multiplier::approximate(3);
  EXPECT_EQ(rescale(10, three), 30);
  EXPECT_EQ(rescale(-10, three), -30);
  EXPECT_EQ(rescale(100, three), 127);
}

TEST(Multiplier, TinyFactorGivesTheZeroPoint) {
  for (int64_t input : {INT32_MIN, -1, INT32_MAX})
    EXPECT_EQ(rescale(input, Multiplier::approximate(0x1p-40), -19), -19);
}

TEST(Multiplier, HugeFactorSaturatesFromAnyZeroPoint) {
  Multiplier huge = Multiplier::approximate(0x1p31);
  EXPECT_EQ(rescale(1, huge, -128), 127);
  EXPECT_EQ(rescale(-1, huge, 127), -128);
  EXPECT_EQ(rescale(0, huge, 7), 7);
}

TEST(Multiplier, RoundsOnce) {
  EXPECT_EQ(rescale(5, Multiplier::approximate(0.25)), 1);
}

TEST(FmaRescale, EqualsSingleRoundUpToTheGreatestAcceptedBound) {
  for (double real : sampleFactors(-34, 10)) {
    Multiplier m = Multiplier::approximate(real);
    int64_t bound = findGreatestBound(m);
    ASSERT_GT(bound, 255) << real;
    for (int32_t zeroPoint : {-128, -19, 0, 127})
      ASSERT_EQ(findDisagreement(m, bound, zeroPoint), std::nullopt)
          << "factor " << real << ", zero point " << zeroPoint;
  }
}

// A hand-written `minmax.rescale` can hold any multiplier.
TEST(FmaRescale, EqualsSingleRoundForAnyAcceptedMultiplier) {
  std::mt19937 random(2);
  int accepted = 0;
  for (int8_t shift = 2; shift <= 62; ++shift) {
    for (int trial = 0; trial < 200; ++trial) {
      auto value = static_cast<int32_t>(random() >> (1 + trial % 3));
      Multiplier m{value & -(1 << (trial % 10)), shift};
      int64_t bound = findGreatestBound(m);
      accepted += bound >= 0 ? 1 : 0;
      ASSERT_EQ(findDisagreement(m, bound, trial - 100), std::nullopt)
          << m.value << " >> " << int{shift};
    }
  }
  EXPECT_GT(accepted, 50);
}

TEST(FmaRescale, IsRefusedWhereItDiffers) {
  Multiplier tying{1 << 30, 31};
  Multiplier tiny = Multiplier::approximate(0x1.37p-22);
  Multiplier wrapping = Multiplier::approximate(0.7);
  for (auto [m, bound] : {std::pair{tying, int64_t{100}},
                          {tiny, kAnyInput},
                          {wrapping, int64_t{1} << 25}}) {
    EXPECT_NE(findDisagreement(m, bound, 0), std::nullopt) << m.toReal();
    EXPECT_FALSE(m.isExactInFloat(bound)) << m.toReal();
  }
}

} // namespace
} // namespace mlir::minmax
