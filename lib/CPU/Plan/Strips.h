// The layout of a depthwise kernel's input: each lane of a strip holds one
// channel of as many rows as the microkernel takes.

#ifndef MINMAX_LIB_CPU_PLAN_STRIPS_H
#define MINMAX_LIB_CPU_PLAN_STRIPS_H

#include "minmax/Dialect/Shapes.h"

namespace mlir::minmax {

/// How the input rows under `height` output rows fall into strips.
struct Strips {
  Strips(const WindowAxis &y, int64_t depth, int64_t height)
      : y(y), depth(depth), height(height) {
    for (int64_t output = 0; output < height; ++output)
      for (int64_t tap = 0; tap < y.size; ++tap)
        rows.push_back(output * y.stride + tap * y.dilation);
    llvm::sort(rows);
    rows.erase(llvm::unique(rows), rows.end());
    for (int64_t strip = 0; strip < count(); ++strip)
      for (int64_t output = 0; output < height; ++output)
        if (llvm::any_of(llvm::seq(depth), [&](int64_t slot) {
              return findTap(output, strip, slot);
            }))
          uses.push_back({strip, output});
  }

  int64_t count() const {
    return llvm::divideCeilSigned(static_cast<int64_t>(rows.size()), depth);
  }
  /// The row of the filter that an output row applies to a slot of a strip.
  std::optional<int64_t> findTap(int64_t output, int64_t strip,
                                 int64_t slot) const {
    size_t index = strip * depth + slot;
    int64_t offset = index < rows.size() ? rows[index] - output * y.stride : -1;
    if (offset < 0 || offset >= y.extent() || offset % y.dilation != 0)
      return std::nullopt;
    return offset / y.dilation;
  }
  /// Instructions per register of the result.
  double estimateCost(const WindowAxis &x) const {
    constexpr int64_t kPerStrip = 3;
    return static_cast<double>(kPerStrip * count() * x.stride +
                               x.size * static_cast<int64_t>(uses.size())) /
           static_cast<double>(height);
  }

  struct Use {
    int64_t strip, output;
  };
  WindowAxis y;
  int64_t depth, height;
  SmallVector<int64_t> rows;
  SmallVector<Use> uses;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_PLAN_STRIPS_H
