#ifndef MINMAX_NUMERICS_MEDIAN_H
#define MINMAX_NUMERICS_MEDIAN_H

#include <algorithm>
#include <vector>

namespace mlir::minmax {

/// The upper one, of an even count. There must be some values.
template <typename T>
T findMedian(std::vector<T> values) {
  auto middle = values.begin() + (values.end() - values.begin()) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_MEDIAN_H
