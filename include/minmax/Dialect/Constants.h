// Reads and writes constant tensors, `dense` and `dense_resource` alike.

#ifndef MINMAX_DIALECT_CONSTANTS_H
#define MINMAX_DIALECT_CONSTANTS_H

#include "minmax/Dialect/Shapes.h"

#include "llvm/ADT/StringSet.h"
#include <cstring>

namespace mlir::minmax {

/// Reports each `dense_resource` under `root` whose data is missing or has the
/// wrong size. The parser accepts both.
LogicalResult verifyResources(Operation *root);

/// The stored bytes of a constant op's result: one element if it is a splat.
std::optional<ArrayRef<char>> getConstantBytes(Value value);

/// `values`, but `dense` if it is a resource, which much of upstream aborts on.
ElementsAttr toDense(ElementsAttr values);

/// The one value of a constant whose elements are all equal, or null.
TypedAttr getSplatValue(Value value);

/// Every element of a constant whose elements are stored as `T`.
template <typename T>
std::optional<std::vector<T>> readConstant(Value value) {
  std::optional<ArrayRef<char>> bytes = getConstantBytes(value);
  if (!bytes)
    return std::nullopt;
  std::vector<T> values(bytes->size() / sizeof(T));
  std::memcpy(values.data(), bytes->data(), bytes->size());
  if (values.size() == 1)
    values.resize(typeOf(value).getNumElements(), T{values.front()});
  return values;
}

Value createConstant(ImplicitLocOpBuilder &b, RankedTensorType type,
                     ArrayRef<char> bytes);

/// A constant of `float`, `int8_t`, `int16_t` or `int32_t` elements. A single
/// value fills the whole shape.
template <typename T>
Value createConstant(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                     const std::vector<T> &values) {
  Type element = std::is_same_v<T, float>
                     ? Type(b.getF32Type())
                     : Type(b.getIntegerType(sizeof(T) * 8));
  return createConstant(b, RankedTensorType::get(shape, element),
                        {reinterpret_cast<const char *>(values.data()),
                         values.size() * sizeof(T)});
}

inline Value createConstant(ImplicitLocOpBuilder &b, const HostTensor &tensor) {
  return createConstant(b, tensor.shape, tensor.values);
}

/// Frees the large constants that are made in its lifetime. A context would
/// keep them.
class TemporaryConstants {
public:
  explicit TemporaryConstants(MLIRContext *context);
  TemporaryConstants(const TemporaryConstants &) = delete;
  TemporaryConstants &operator=(const TemporaryConstants &) = delete;
  ~TemporaryConstants();

private:
  MLIRContext *context;
  llvm::StringSet<> earlier;
};

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_CONSTANTS_H
