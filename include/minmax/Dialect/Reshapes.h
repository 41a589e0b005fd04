// Ops that change a tensor's shape and keep its elements in order.

#ifndef MINMAX_DIALECT_RESHAPES_H
#define MINMAX_DIALECT_RESHAPES_H

#include "minmax/Dialect/Shapes.h"

namespace mlir::minmax {

/// Whether `op`, which may be null, reshapes a ranked first operand.
bool isReshape(Operation *op);

/// `value` as it was before any reshapes and ops of the kinds `Others`.
template <typename... Others>
Value skipReshapes(Value value) {
  while (isReshape(value.getDefiningOp()) ||
         (isa_and_present<Others>(value.getDefiningOp()) || ...))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// Collapses and expands `value`. Null unless both shapes are static, or each
/// has one dynamic size.
Value createReshape(ImplicitLocOpBuilder &b, Value value,
                    ArrayRef<int64_t> shape);

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_RESHAPES_H
