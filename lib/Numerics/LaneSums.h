// Float sums that a compiler may vectorize, since their order is spelled out.

#ifndef MINMAX_LIB_NUMERICS_LANESUMS_H
#define MINMAX_LIB_NUMERICS_LANESUMS_H

#include "WidestVectors.h"

#include "llvm/Support/Compiler.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace mlir::minmax {

/// Adds up the `N` terms that `getTerms` gives for each index below `count`.
template <size_t N, typename GetTerms>
LLVM_ATTRIBUTE_ALWAYS_INLINE std::array<double, N>
sumInLanes(size_t count, GetTerms getTerms) {
  constexpr size_t kLanes = 128;
  double lanes[N][kLanes] = {};
  for (size_t first = 0; first < count; first += kLanes) {
    size_t length = std::min(kLanes, count - first);
    for (size_t lane = 0; lane < length; ++lane) {
      std::array<double, N> terms = getTerms(first + lane);
      for (size_t sum = 0; sum < N; ++sum)
        lanes[sum][lane] += terms[sum];
    }
  }
  std::array<double, N> sums{};
  for (size_t lane = 0; lane < std::min(kLanes, count); ++lane)
    for (size_t sum = 0; sum < N; ++sum)
      sums[sum] += lanes[sum][lane];
  return sums;
}

} // namespace mlir::minmax

#endif // MINMAX_LIB_NUMERICS_LANESUMS_H
