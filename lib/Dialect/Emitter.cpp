#include "minmax/Dialect/Emitter.h"

namespace mlir::minmax {

Expr emitConstant(ImplicitLocOpBuilder &b, Type type, double number) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr attr =
      isa<FloatType>(element)
          ? TypedAttr(b.getFloatAttr(element, number))
          : TypedAttr(b.getIntegerAttr(element, static_cast<int64_t>(number)));
  if (auto vector = dyn_cast<VectorType>(type))
    attr = DenseElementsAttr::get(vector, Attribute(attr));
  return {b, arith::ConstantOp::create(b, attr)};
}

double getLowest(Type element) {
  return isa<FloatType>(element) ? -HUGE_VAL
                                 : static_cast<double>(llvm::minIntN(
                                       element.getIntOrFloatBitWidth()));
}

Expr Expr::constant(double number) const {
  return emitConstant(*builder, getType(), number);
}

Type Expr::withElement(Type element) const {
  auto vector = dyn_cast<VectorType>(getType());
  return vector ? Type(vector.clone(element)) : element;
}

Expr Expr::to(Type element) const {
  Type from = getElementTypeOrSelf(value), type = withElement(element);
  if (from == element)
    return *this;
  if (from.isIndex() || element.isIndex())
    return emit<arith::IndexCastOp>(type, value);
  if (isFloat() && isa<FloatType>(element))
    return from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth()
               ? emit<arith::ExtFOp>(type, value)
               : emit<arith::TruncFOp>(type, value);
  if (isa<FloatType>(element))
    return emit<arith::SIToFPOp>(type, value);
  if (isFloat())
    return emit<arith::FPToSIOp>(type, value);
  if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return emit<arith::ExtSIOp>(type, value);
  return emit<arith::TruncIOp>(type, value);
}

template <typename FloatOp, typename IntegerOp>
static Expr emitBinary(Expr lhs, Value rhs) {
  return lhs.isFloat() ? lhs.emit<FloatOp>(Value(lhs), rhs)
                       : lhs.emit<IntegerOp>(Value(lhs), rhs);
}

Expr operator+(Expr lhs, Expr rhs) {
  return emitBinary<arith::AddFOp, arith::AddIOp>(lhs, rhs);
}
Expr operator-(Expr lhs, Expr rhs) {
  return emitBinary<arith::SubFOp, arith::SubIOp>(lhs, rhs);
}
Expr operator*(Expr lhs, Expr rhs) {
  return emitBinary<arith::MulFOp, arith::MulIOp>(lhs, rhs);
}
Expr operator/(Expr lhs, Expr rhs) {
  return emitBinary<arith::DivFOp, arith::DivUIOp>(lhs, rhs);
}
Expr operator%(Expr lhs, Expr rhs) {
  return emitBinary<arith::RemFOp, arith::RemUIOp>(lhs, rhs);
}

Expr operator<(Expr lhs, Expr rhs) {
  if (lhs.isFloat())
    return lhs.emit<arith::CmpFOp>(arith::CmpFPredicate::OLT, lhs, rhs);
  return lhs.emit<arith::CmpIOp>(arith::CmpIPredicate::slt, lhs, rhs);
}

Expr operator<<(Expr value, Expr bits) {
  return value.emit<arith::ShLIOp>(Value(value), Value(bits));
}
Expr operator>>(Expr value, Expr bits) {
  return value.emit<arith::ShRSIOp>(Value(value), Value(bits));
}
Expr operator&(Expr lhs, Expr rhs) {
  return lhs.emit<arith::AndIOp>(Value(lhs), Value(rhs));
}

Expr select(Expr condition, Expr ifTrue, Expr ifFalse) {
  return condition.emit<arith::SelectOp>(Value(condition), Value(ifTrue),
                                         Value(ifFalse));
}

Expr min(Expr lhs, Expr rhs) {
  return lhs.isFloat() ? select(rhs < lhs, rhs, lhs)
                       : lhs.emit<arith::MinSIOp>(Value(lhs), Value(rhs));
}

Expr max(Expr lhs, Expr rhs) {
  return lhs.isFloat() ? select(lhs < rhs, rhs, lhs)
                       : lhs.emit<arith::MaxSIOp>(Value(lhs), Value(rhs));
}

Expr maxOrNaN(Expr lhs, Expr rhs) {
  return emitBinary<arith::MaximumFOp, arith::MaxSIOp>(lhs, rhs);
}

} // namespace mlir::minmax
