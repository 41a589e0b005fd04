// Tensors in memory, as compiled models take and return them.

#ifndef MINMAX_IO_TENSOR_H
#define MINMAX_IO_TENSOR_H

#include "minmax/Numerics/HostTensor.h"

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::minmax {

/// Row-major, in the host's byte order.
struct Tensor {
  Type element;
  Shape shape;
  std::vector<char> bytes;
};

inline size_t getByteWidth(Type element) {
  return element.isIndex()
             ? sizeof(int64_t)
             : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

/// The tensor with elements of another type. Floats round to floats. Integers
/// must fit, or the result is empty.
std::optional<Tensor> convertElements(Tensor tensor, Type element);

/// The elements as `T`, which must suit `element`. Empty if they do not
/// convert.
template <typename T>
std::vector<T> getElements(Tensor tensor, Type element) {
  std::optional<Tensor> converted = convertElements(std::move(tensor), element);
  if (!converted)
    return {};
  const auto *first = reinterpret_cast<const T *>(converted->bytes.data());
  return ArrayRef(first, converted->bytes.size() / sizeof(T));
}

/// The elements of a float tensor; empty for any other.
std::vector<float> getFloats(Tensor tensor);

/// The place of the first NaN among the elements, if there is one.
std::optional<int64_t> findNaN(const Tensor &tensor);

} // namespace mlir::minmax

#endif // MINMAX_IO_TENSOR_H
