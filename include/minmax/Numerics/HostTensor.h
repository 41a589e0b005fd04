// Float tensors known at compile time.

#ifndef MINMAX_NUMERICS_HOSTTENSOR_H
#define MINMAX_NUMERICS_HOSTTENSOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <vector>

namespace mlir::minmax {

using Shape = llvm::SmallVector<int64_t>;

int64_t countElements(llvm::ArrayRef<int64_t> shape);

/// Row-major strides, but zero along axes of size 1, which broadcast.
Shape broadcastStrides(llvm::ArrayRef<int64_t> shape);

/// The shape that two shapes of equal rank broadcast to.
Shape broadcastShapes(llvm::ArrayRef<int64_t> lhs, llvm::ArrayRef<int64_t> rhs);

/// A row-major f32 tensor. It may stand for a larger one: an axis along which
/// the values do not vary can have size 1.
struct HostTensor {
  Shape shape;
  std::vector<float> values;

  static HostTensor splat(float value, size_t rank) {
    return {Shape(rank, 1), {value}};
  }

  bool isSplat() const { return values.size() == 1; }
  bool isFinite() const;
  /// Whether the values vary along the last axis at most.
  bool isPerChannel() const {
    return shape.empty() || static_cast<int64_t>(values.size()) == shape.back();
  }

  /// The tensor whose element at `index` is `values[offset + index . strides]`.
  HostTensor gather(llvm::ArrayRef<int64_t> newShape,
                    llvm::ArrayRef<int64_t> strides, int64_t offset = 0) const;
  HostTensor broadcastTo(llvm::ArrayRef<int64_t> newShape) &&;
  /// Axis `i` of the result is axis `permutation[i]` of this tensor.
  HostTensor transposed(llvm::ArrayRef<int64_t> permutation) const;
};

/// Elementwise, with broadcasting. They reuse the memory of `lhs`.
HostTensor operator+(HostTensor lhs, const HostTensor &rhs);
HostTensor operator*(HostTensor lhs, const HostTensor &rhs);

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_HOSTTENSOR_H
