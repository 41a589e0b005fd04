#ifndef MINMAX_LIB_ACCURACY_ORDER_H
#define MINMAX_LIB_ACCURACY_ORDER_H

#include "llvm/ADT/STLExtras.h"

#include <numeric>
#include <vector>

namespace mlir::minmax {

/// The indices of `items`, by rising key. Ties keep their order.
template <typename Items, typename GetKey>
std::vector<size_t> orderBy(const Items &items, GetKey getKey) {
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::sort(order, [&](size_t lhs, size_t rhs) {
    return std::pair(getKey(items[lhs]), lhs) <
           std::pair(getKey(items[rhs]), rhs);
  });
  return order;
}

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_ORDER_H
