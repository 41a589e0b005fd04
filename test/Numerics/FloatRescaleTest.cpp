#include "minmax/Numerics/FloatRescale.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace mlir::minmax {
namespace {

TEST(FloatRescale, TakesNoOffsetForOrdinarySums) {
  auto form =
      FloatRescale::find(Multiplier::approximate(0.001), {-99999, 99999});
  EXPECT_TRUE(form && form->offset == 0 && form->steps == 0);
}

TEST(FloatRescale, EqualsTheIntegerFormOnEverySumOfADeadChannel) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> exponents(-24, -17), codes(-120, 120);
  for (int trial = 0; trial < 50; ++trial) {
    Multiplier exact = Multiplier::approximate(std::exp2(exponents(random)));
    auto bias = static_cast<int64_t>(codes(random) / exact.toReal());
    Interval sums{bias - 400000, bias + 400000};
    FloatRescale form =
        FloatRescale::find(exact, sums).value_or(FloatRescale{});
    int64_t wrong = 0, half = int64_t{1} << (exact.shift - 1);
    for (int64_t sum = sums.min; sum <= sums.max; ++sum) {
      double product =
          double{static_cast<float>(sum - form.offset)} * form.factor;
      wrong += std::llrint(product) + form.steps !=
               (sum * exact.value + half) >> exact.shift;
    }
    EXPECT_EQ(wrong, 0) << "trial " << trial;
  }
}

TEST(FloatRescale, GivesUpIfFloatsCannotTellTheSumsApart) {
  EXPECT_FALSE(FloatRescale::find(Multiplier::approximate(1.1e-7),
                                  {-(1 << 30), 1 << 30}));
}

} // namespace
} // namespace mlir::minmax
