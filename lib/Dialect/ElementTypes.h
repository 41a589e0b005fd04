// Which element types an op may combine.

#ifndef MINMAX_LIB_DIALECT_ELEMENTTYPES_H
#define MINMAX_LIB_DIALECT_ELEMENTTYPES_H

#include "minmax/Dialect/Ops.h"

namespace mlir::minmax {

enum class Element : uint8_t {
  F32,
  I8,
  I32,
  Q8,
  Q8Channels,
  Q32,
  Q32Channels,
  Other
};
using Signature = std::initializer_list<Element>;

/// Whether `op` gives floats, from operands of which the first `count` may be
/// of any quantized type.
bool isFloatToFloat(Operation *op, size_t count);

/// Checks the operands' and the result's elements against the legal forms.
LogicalResult verifyElements(Operation *op,
                             std::initializer_list<Signature> forms);

/// For an op that only moves or picks values.
LogicalResult verifyMovedElements(Operation *op);

} // namespace mlir::minmax

#endif // MINMAX_LIB_DIALECT_ELEMENTTYPES_H
