#include "minmax/Numerics/Range.h"

#include <gtest/gtest.h>
#include <vector>

namespace mlir::minmax {
namespace {

std::pair<double, double> ends(Range range) { return {range.min, range.max}; }

TEST(Range, BoundsArithmetic) {
  Range a{-1, 2}, b{-7, 3};
  EXPECT_EQ(ends(a + b), ends({-8, 5}));
  EXPECT_EQ(ends(a - b), ends({-4, 9}));
  EXPECT_EQ(ends(a * b), ends({-14, 7}));
}

TEST(Range, IsFiniteOnlyWithinF32) {
  EXPECT_TRUE((Range{-3e38, 3e38}.isFinite()));
  EXPECT_FALSE((Range{0, 4e38}.isFinite()));
  EXPECT_FALSE(Range{}.isFinite());
}

TEST(RangeObserver, IgnoresTheOrderOfBatches) {
  std::vector<std::vector<float>> batches{{-4, 1}, {0, 9}, {1, 2}};
  do {
    RangeObserver observer;
    for (const auto &batch : batches)
      observer.observe(batch);
    EXPECT_EQ(ends(observer.range), ends({-4, 9}));
  } while (std::next_permutation(batches.begin(), batches.end()));
}

// 37 values fill the vector lanes twice and leave a tail.
TEST(RangeObserver, FindsExtremesAndNaNsAnywhere) {
  constexpr size_t kSize = 37;
  for (size_t at = 0; at < kSize; ++at) {
    std::vector<float> values(kSize, 1);
    values[at] = NAN;
    values[(at + 16) % kSize] = -1;
    values[(at + 21) % kSize] = 4;
    RangeObserver observer;
    observer.observe(values);
    EXPECT_EQ(ends(observer.range), ends({-1, 4})) << at;
    EXPECT_TRUE(observer.sawNaN) << at;
  }
}

TEST(RangeObserver, HasNoRangeForNaNsAlone) {
  EXPECT_TRUE(Range::of({NAN, NAN}).isEmpty());
}

TEST(RangeObserver, DropsTheSignOfZero) {
  EXPECT_FALSE(std::signbit(Range::of({-0.0f, 0.0f}).min));
}

} // namespace
} // namespace mlir::minmax
