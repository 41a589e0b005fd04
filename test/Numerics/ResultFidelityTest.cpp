#include "minmax/Numerics/ResultFidelity.h"

#include <gtest/gtest.h>

#include <random>

namespace mlir::minmax {
namespace {

constexpr int64_t kRows = 512, kColumns = 32;

/// Of normal values that `shape(value, row, column)` changes, with noise of a
/// tenth, which is 20 dB under them.
template <typename Shape>
ResultFidelity::Verdict judge(Shape shape) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> reference, values;
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    reference.push_back(shape(normal(random), i / kColumns, i % kColumns));
    values.push_back(reference.back() + normal(random) / 10);
  }
  ResultFidelity fidelity;
  fidelity.observe(reference, values, {kRows, kColumns});
  return fidelity.getVerdict();
}

TEST(ResultFidelity, IsThePlainSqnrOfAnEvenResult) {
  EXPECT_NEAR(judge([](float x, auto, auto) { return x; }).getSqnr(), 20, 0.3);
}

TEST(ResultFidelity, TakesNoOffsetForSignal) {
  EXPECT_NEAR(judge([](float x, auto, auto) { return x + 100; }).getSqnr(), 20,
              0.3);
  auto byRow = [](float x, auto row, auto) {
    return x + static_cast<float>(row);
  };
  EXPECT_NEAR(judge(byRow).getSqnr(), 20, 0.3);
  auto byColumn = [](float x, auto, auto column) {
    return x + static_cast<float>(column);
  };
  EXPECT_NEAR(judge(byColumn).getSqnr(), 26, 0.3);
}

TEST(ResultFidelity, SeesAQuietPartBesideALoudOne) {
  ResultFidelity::Verdict verdict = judge(
      [](float x, auto, auto column) { return column < 4 ? x / 10 : x * 100; });
  EXPECT_NEAR(verdict.getSqnr(), 6, 0.6);
  EXPECT_EQ(verdict.view, "in the 4 quietest of the 32 places along axis 1");
}

} // namespace
} // namespace mlir::minmax
