// The arithmetic of pointwise ops and pools, written once for all back ends.

#ifndef MINMAX_DIALECT_ARITHMETIC_H
#define MINMAX_DIALECT_ARITHMETIC_H

#include "minmax/Dialect/Emitter.h"
#include "minmax/Dialect/Ops.h"

namespace mlir::minmax {

/// Codes are computed on as i32. Other types are unchanged.
Expr widen(Expr element);

/// Emits one element, or one vector of elements, of a float or integer
/// pointwise op. Operands and result are widened. A table needs memory, so it
/// is the back end's to emit.
Expr emitPointwise(Operation *op, ArrayRef<Expr> in);

/// Takes one operand's zero point out of a sum of products, given the sum of
/// the other operand: sum((a - za) b) = sum(a b) - za sum(b). For two zero
/// points, apply it again with `otherSum` = sum(a - za).
inline Expr subtractZeroPoint(Expr products, Expr zeroPoint, Expr otherSum) {
  return products - zeroPoint * otherSum;
}

/// The arithmetic of a max_pool or sum_pool.
struct PoolSteps {
  PoolSteps(ImplicitLocOpBuilder &b, Operation *pool);
  Expr prepare(Expr element) const;
  Expr join(Expr lhs, Expr rhs) const;

  bool isSum, ignoresNaN;
  int32_t zeroPoint;
  Expr identity;
};

/// Whether `op` can stand in the body of a map, where it may be vectorized.
bool isScalarOp(Operation *op);

/// Whether `op` is a quotient or remainder of integers, which can trap.
bool dividesIntegers(Operation *op);

/// The type that the body of a map sees for an element of `tensor`.
Type getBodyType(Type tensor);

/// A float scalar or tensor, with another float type.
Value castFloats(ImplicitLocOpBuilder &b, Value value, Type element);

/// If `value` is a map that only changes the float type, its input.
Value getCastSource(Value value);

/// Creates a map whose body is what `emitBody` makes of its arguments.
MapOp createMap(ImplicitLocOpBuilder &b, ValueRange inputs,
                function_ref<Value(ArrayRef<Expr>)> emitBody);
/// The same with an `i8` result, which the `i32` that it yields must fit.
MapOp createByteMap(ImplicitLocOpBuilder &b, ValueRange inputs,
                    function_ref<Value(ArrayRef<Expr>)> emitBody);

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_ARITHMETIC_H
