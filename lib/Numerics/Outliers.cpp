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

} // namespace mlir::minmax
