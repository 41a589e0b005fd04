#include "minmax/Numerics/HostTensor.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>

using llvm::ArrayRef;

namespace mlir::minmax {

int64_t countElements(ArrayRef<int64_t> shape) {
  return llvm::product_of(shape);
}

Shape broadcastStrides(ArrayRef<int64_t> shape) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    strides[axis] = shape[axis] == 1 ? 0 : stride;
  return strides;
}

Shape broadcastShapes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  Shape shape;
  for (auto [left, right] : llvm::zip_equal(lhs, rhs))
    shape.push_back(left == 1 ? right : left);
  return shape;
}

/// Calls `visit(element, source)` on each element of `out`, in order, with the
/// element of `source` that `strides` lead to.
template <typename Visit>
static void visitStrided(HostTensor &out, const float *source,
                         ArrayRef<int64_t> strides, Visit visit) {
  // Merge axes that step evenly, so that the inner loop is long.
  Shape sizes{1}, steps{0};
  for (auto [size, stride] : llvm::zip_equal(out.shape, strides)) {
    if (size == 1)
      continue;
    if (steps.back() == size * stride) {
      sizes.back() *= size;
      steps.back() = stride;
    } else {
      sizes.push_back(size);
      steps.push_back(stride);
    }
  }
  int64_t length = sizes.pop_back_val(), step = steps.pop_back_val();
  Shape index(sizes.size());
  for (float *row = out.values.data(), *end = row + out.values.size();
       row != end; row += length) {
    for (int64_t i = 0; i < length; ++i)
      visit(row[i], source[i * step]);
    for (size_t axis = sizes.size(); axis-- > 0;) {
      if (++index[axis] < sizes[axis]) {
        source += steps[axis];
        break;
      }
      source -= steps[axis] * (sizes[axis] - 1);
      index[axis] = 0;
    }
  }
}

bool HostTensor::isFinite() const {
  int bad = 0;
  for (float value : values)
    bad |= static_cast<int>(!std::isfinite(value));
  return bad == 0;
}

HostTensor HostTensor::gather(ArrayRef<int64_t> newShape,
                              ArrayRef<int64_t> strides, int64_t offset) const {
  HostTensor result{Shape(newShape),
                    std::vector<float>(countElements(newShape))};
  visitStrided(result, values.data() + offset, strides,
               [](float &out, float in) { out = in; });
  return result;
}

HostTensor HostTensor::broadcastTo(ArrayRef<int64_t> newShape) && {
  if (newShape == ArrayRef(shape))
    return std::move(*this);
  return gather(newShape, broadcastStrides(shape));
}

HostTensor HostTensor::transposed(ArrayRef<int64_t> permutation) const {
  Shape strides = broadcastStrides(shape), newShape, newStrides;
  for (int64_t axis : permutation) {
    newShape.push_back(shape[axis]);
    newStrides.push_back(strides[axis]);
  }
  return gather(newShape, newStrides);
}

template <typename Update>
static HostTensor combine(HostTensor lhs, const HostTensor &rhs,
                          Update update) {
  Shape shape = broadcastShapes(lhs.shape, rhs.shape);
  HostTensor result = std::move(lhs).broadcastTo(shape);
  visitStrided(result, rhs.values.data(), broadcastStrides(rhs.shape), update);
  return result;
}

HostTensor operator+(HostTensor lhs, const HostTensor &rhs) {
  return combine(std::move(lhs), rhs, [](float &out, float in) { out += in; });
}

HostTensor operator*(HostTensor lhs, const HostTensor &rhs) {
  return combine(std::move(lhs), rhs, [](float &out, float in) { out *= in; });
}

} // namespace mlir::minmax
