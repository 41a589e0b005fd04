#include "minmax/Numerics/Outliers.h"

#include <queue>

namespace mlir::minmax {

ChannelSplit ChannelSplit::choose(llvm::ArrayRef<float> magnitudes,
                                  int64_t budget) {
  ChannelSplit split{std::vector<int32_t>(magnitudes.size(), 1)};
  std::priority_queue<std::pair<double, size_t>> greatest;
  for (size_t channel = 0; channel < magnitudes.size(); ++channel)
    greatest.emplace(magnitudes[channel], channel);
  for (; budget > 0; --budget) {
    size_t channel = greatest.top().second;
    greatest.pop();
    greatest.emplace(double{magnitudes[channel]} / ++split.copies[channel],
                     channel);
  }
  split.limit = greatest.top().first;
  return split;
}

int64_t ChannelSplit::trimBudget(llvm::ArrayRef<float> magnitudes,
                                 int64_t budget, int64_t step) {
  // Saving the whole budget is worth a limit that is this much greater.
  constexpr double kWorth = 0.5;
  double least = choose(magnitudes, budget).limit;
  for (int64_t fewer = step; fewer < budget; fewer += step) {
    double saved = 1 - static_cast<double>(fewer) / static_cast<double>(budget);
    if (choose(magnitudes, fewer).limit <= least * (1 + kWorth * saved))
      return fewer;
  }
  return budget;
}

} // namespace mlir::minmax
