#include "minmax/Numerics/Outliers.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

namespace mlir::minmax {
namespace {

using Copies = std::vector<int32_t>;

TEST(ChannelSplit, ChangesNothingWithoutABudget) {
  ChannelSplit split = ChannelSplit::choose({1, 80, 3}, 0);
  EXPECT_EQ(split.copies, (Copies{1, 1, 1}));
  EXPECT_EQ(split.limit, 80);
}

TEST(ChannelSplit, SpendsTheBudgetOnTheOutliers) {
  ChannelSplit split = ChannelSplit::choose({1, 90, 3, 30}, 6);
  EXPECT_EQ(split.copies, (Copies{1, 6, 1, 2}));
  EXPECT_EQ(split.limit, 15);
}

TEST(ChannelSplit, TrimsOnlyABudgetThatGainsLittle) {
  std::vector<float> magnitudes(512, 1);
  magnitudes[3] = 8;
  EXPECT_EQ(ChannelSplit::trimBudget(magnitudes, 32, 8), 8);
  magnitudes[3] = 800;
  EXPECT_EQ(ChannelSplit::trimBudget(magnitudes, 32, 8), 32);
}

// The added channels fill whole vectors, so none may be left unassigned.
TEST(ChannelSplit, SpendsTheWholeBudgetOnChannelsOfZeros) {
  ChannelSplit split = ChannelSplit::choose({0, 0}, 8);
  EXPECT_EQ(std::accumulate(split.copies.begin(), split.copies.end(), 0), 10);
  EXPECT_EQ(split.limit, 0);
}

TEST(ChannelSplit, FindsTheLeastLimit) {
  for (int budget = 0; budget < 20; ++budget) {
    double least = 100;
    for (int a = 0; a <= budget; ++a)
      for (int b = 0; a + b <= budget; ++b)
        least = std::min(least, std::max({100.0 / (a + 1), 7.0 / (b + 1),
                                          41.0 / (budget - a - b + 1)}));
    EXPECT_EQ(ChannelSplit::choose({100, 7, 41}, budget).limit, least)
        << budget;
  }
}

} // namespace
} // namespace mlir::minmax
