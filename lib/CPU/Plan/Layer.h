// Convolutions and linear layers, seen as one thing.

#ifndef MINMAX_LIB_CPU_PLAN_LAYER_H
#define MINMAX_LIB_CPU_PLAN_LAYER_H

#include "minmax/Dialect/StoredCodes.h"
#include "minmax/Numerics/FloatRescale.h"

namespace mlir::minmax {

/// A conv or linear op with constant weights. A linear layer is a convolution
/// whose filter is 1 by 1.
struct Layer {
  static std::optional<Layer> match(Operation *op);

  Operation *op;
  WindowAxis y{}, x{};
  int64_t channels = 0, filters = 0, groups = 1;
  int32_t zeroPoint = 0;

  Value input() const { return op->getOperand(0); }
  Value result() const { return op->getResult(0); }
  Type accumulatorType() const { return getElementTypeOrSelf(result()); }
  bool isFloat() const { return accumulatorType().isF32(); }
  bool isDepthwise() const {
    return groups == channels && groups == filters && isa<ConvOp>(op);
  }
  /// Whether each output pixel reads just the input pixel in its place.
  bool isPerPixel() const { return y.isTrivial() && x.isTrivial(); }
  /// The number of weights of one filter.
  int64_t depth() const { return y.size * x.size * (channels / groups); }

  /// The number of contiguous runs of input in one row of the filter.
  int64_t countRuns() const {
    return groups == 1 && x.dilation == 1 ? 1 : x.size;
  }
  int64_t getRunLength() const {
    return channels / groups * x.size / countRuns();
  }
  /// The output pixels that share a pass over the weights: those of one image,
  /// or of all if the layer `isPerPixel`. May be dynamic.
  int64_t countPixels() const {
    return multiplySizes(
        shapeOf(result()).drop_back().drop_front(isPerPixel() ? 0 : 1));
  }

  /// As [filter][y][x][channel].
  /// Narrow ones are widened now, since a convolution uses each many times.
  template <typename T>
  std::vector<T> readWeights() const {
    if constexpr (std::is_same_v<T, float>)
      return readFloatWeights();
    else
      return readCodes(op->getOperand(1));
  }
  std::vector<float> readFloatWeights() const;
  template <typename T>
  std::vector<T> readBias() const {
    return readConstant<T>(op->getOperand(2)).value_or(std::vector<T>());
  }

  /// The bias, less `zero` times the sum of each filter. For integers only.
  std::vector<int32_t> foldIntoBias(int32_t zero) const;
  /// Of each filter's sum, without its bias. For integers only.
  std::vector<Interval> boundProducts() const;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_PLAN_LAYER_H
