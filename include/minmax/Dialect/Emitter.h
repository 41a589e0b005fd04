// Lets generated arithmetic be written as arithmetic.

#ifndef MINMAX_DIALECT_EMITTER_H
#define MINMAX_DIALECT_EMITTER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::minmax {

/// A scalar or vector, float or signed integer, whose operators emit `arith`
/// ops at the builder's current position.
class Expr {
public:
  Expr() = default;
  Expr(ImplicitLocOpBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  operator Value() const { return value; }
  explicit operator bool() const { return static_cast<bool>(value); }
  ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  Type getType() const { return value.getType(); }
  bool isFloat() const { return isa<FloatType>(getElementTypeOrSelf(value)); }

  /// A constant of this expression's type.
  Expr constant(double number) const;
  /// The type with as many lanes as this, of `element`.
  Type withElement(Type element) const;
  /// Extends with sign, truncates, or converts between integer and float.
  Expr to(Type element) const;

  template <typename Op, typename... Args>
  Expr emit(Args &&...args) const {
    return {*builder, builder->createOrFold<Op>(std::forward<Args>(args)...)};
  }

private:
  ImplicitLocOpBuilder *builder = nullptr;
  Value value;
};

Expr emitConstant(ImplicitLocOpBuilder &b, Type type, double number);

/// The value of a float or integer type that no other is below.
double getLowest(Type element);

Expr operator+(Expr lhs, Expr rhs);
Expr operator-(Expr lhs, Expr rhs);
Expr operator*(Expr lhs, Expr rhs);
/// For indices, which are never negative.
Expr operator/(Expr lhs, Expr rhs);
Expr operator%(Expr lhs, Expr rhs);
Expr operator<(Expr lhs, Expr rhs);
Expr operator<<(Expr value, Expr bits);
/// Keeps the sign.
Expr operator>>(Expr value, Expr bits);
Expr operator&(Expr lhs, Expr rhs);
Expr select(Expr condition, Expr ifTrue, Expr ifFalse);
/// On floats these return `lhs` if either is NaN, in one instruction on x86.
Expr min(Expr lhs, Expr rhs);
Expr max(Expr lhs, Expr rhs);
/// The greater value, or NaN if either is.
Expr maxOrNaN(Expr lhs, Expr rhs);

#define MINMAX_WITH_LITERAL(name)                                              \
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>  \
  Expr name(Expr lhs, T rhs) {                                                 \
    return name(lhs, lhs.constant(static_cast<double>(rhs)));                  \
  }
MINMAX_WITH_LITERAL(operator+)
MINMAX_WITH_LITERAL(operator-)
MINMAX_WITH_LITERAL(operator*)
MINMAX_WITH_LITERAL(operator/)
MINMAX_WITH_LITERAL(operator%)
MINMAX_WITH_LITERAL(operator<)
MINMAX_WITH_LITERAL(operator<<)
MINMAX_WITH_LITERAL(operator>>)
MINMAX_WITH_LITERAL(operator&)
MINMAX_WITH_LITERAL(min)
MINMAX_WITH_LITERAL(max)
#undef MINMAX_WITH_LITERAL

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_EMITTER_H
