#include "minmax/Numerics/Histogram.h"

#include <gtest/gtest.h>
#include <random>

namespace mlir::minmax {
namespace {

auto tie(const Histogram &h) {
  return std::tie(h.exponent, h.zeros, h.negative, h.positive);
}

TEST(Histogram, IgnoresOrderAndSharding) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<std::vector<float>> batches;
  for (float size : {1e-30f, 1e-6f, 1.0f, 3e4f}) {
    batches.push_back({0, NAN, HUGE_VALF});
    for (int i = 0; i < 500; ++i)
      batches.back().push_back(normal(random) * size);
  }
  Histogram whole;
  for (const auto &batch : batches)
    whole.observe(batch);
  double count = 0;
  for (const Histogram::Bin &bin : whole.getBins({-1e9, 1e9}))
    count += bin.count;
  EXPECT_EQ(count, 4 * 501);

  std::vector<size_t> order{0, 1, 2, 3};
  while (std::next_permutation(order.begin(), order.end())) {
    Histogram shards[2];
    for (size_t i = 0; i < order.size(); ++i)
      shards[i % 2].observe(batches[order[i]]);
    shards[0].merge(shards[1]);
    EXPECT_EQ(tie(shards[0]), tie(whole));
  }
}

TEST(Histogram, KeepsTheBulkBesideAnOutlier) {
  Histogram histogram;
  histogram.observe({-0.3f, 1e5f});
  Histogram::Bin bin = histogram.getBins({-1, 1e5}).front();
  EXPECT_TRUE(bin.contains({-0.3, -0.3}));
  EXPECT_LT(bin.width(), 0.3 / 256);
}

} // namespace
} // namespace mlir::minmax
