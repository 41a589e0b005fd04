#include "Pointer.h"

#include "minmax/Dialect/Arithmetic.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::minmax {

Pointer Pointer::operator+(Expr offset) const {
  Pointer moved = *this;
  moved.address = address.emit<LLVM::GEPOp>(address.getType(), element,
                                            Value(address), ValueRange{offset});
  return moved;
}

Pointer Pointer::operator+(int64_t offset) const {
  ImplicitLocOpBuilder &b = address.getBuilder();
  return *this + emitConstant(b, b.getI64Type(), static_cast<double>(offset));
}

Expr Pointer::load(int64_t width) const {
  Type type = width == 1 ? element : VectorType::get(width, element);
  auto load = LLVM::LoadOp::create(address.getBuilder(), type, address,
                                   /*alignment=*/1U);
  load.setInvariant(isConstant);
  Expr value(address.getBuilder(), load);
  return isUnsigned ? value + INT8_MIN : value;
}

Expr Pointer::load(Expr mask) const {
  Expr zeros = emitConstant(mask.getBuilder(), mask.withElement(element), 0);
  Expr value = mask.emit<LLVM::MaskedLoadOp>(zeros.getType(), Value(address),
                                             Value(mask), Value(zeros), 1U);
  return isUnsigned ? value + INT8_MIN : value;
}

Expr Pointer::loadWide(int64_t width) const {
  if (!isUnsigned)
    return widen(load(width));
  Expr bytes = as(element).load(width);
  Type wide = bytes.withElement(address.getBuilder().getI32Type());
  return bytes.emit<arith::ExtUIOp>(wide, Value(bytes)) + INT8_MIN;
}

void Pointer::store(Expr value) const {
  value = value.to(element);
  LLVM::StoreOp::create(address.getBuilder(),
                        isUnsigned ? value + INT8_MIN : value, address,
                        /*alignment=*/1);
}

void Pointer::prefetch() const {
  LLVM::Prefetch::create(address.getBuilder(), address, /*rw=*/0, /*hint=*/2,
                         /*cache=*/1);
}

} // namespace mlir::minmax
