#include "minmax/Numerics/SafeWeights.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::minmax {

static constexpr int kLimit = 128;

static void append(std::vector<Excess> &all, Excess next) {
  if (all.size() % 2 == 1 && std::abs(all.back().weight + next.weight) > kLimit)
    all.push_back({0, 0});
  all.push_back(next);
}

std::vector<Excess> takeExcess(llvm::MutableArrayRef<int8_t> row,
                               size_t chain) {
  std::vector<Excess> all;
  llvm::SmallVector<int8_t *> sum;
  for (size_t first = 0; first < row.size(); first += 4 * chain) {
    for (size_t pair : {0, 2}) {
      sum.clear();
      for (size_t i = 0; i < 2 * chain; ++i)
        if (size_t index = first + pair + i / 2 * 4 + i % 2; index < row.size())
          sum.push_back(&row[index]);
      for (int sign : {1, -1}) {
        int over = -kLimit;
        for (const int8_t *weight : sum)
          over += std::max(sign * *weight, 0);
        while (over > 0) {
          int8_t *greatest = *llvm::max_element(sum, [&](auto *lhs, auto *rhs) {
            return sign * *lhs < sign * *rhs;
          });
          int taken = std::min(over, sign * *greatest);
          *greatest = static_cast<int8_t>(*greatest - sign * taken);
          over -= taken;
          append(all, {static_cast<int32_t>(greatest - row.data()),
                       static_cast<int8_t>(sign * taken)});
        }
      }
    }
  }
  all.resize(llvm::alignTo(all.size(), 4), {0, 0});
  return all;
}

} // namespace mlir::minmax
