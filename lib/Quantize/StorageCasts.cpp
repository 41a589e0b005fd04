#include "StorageCasts.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Rewriting.h"

namespace mlir::minmax {

using B = ImplicitLocOpBuilder;

static constexpr StringLiteral kStandInAttrName = "signed_codes";

static quant::QuantizedType getElement(Value value) {
  return cast<quant::QuantizedType>(getElementTypeOrSelf(value));
}

RankedTensorType getCodesType(Value value) {
  return typeOf(value).clone(IntegerType::get(
      value.getContext(),
      getElement(value).getStorageTypeIntegralWidth() == 32 ? 32 : 8));
}

/// Between signed and unsigned codes, either way. Both are sign-extended.
static Value flipTopBit(B &b, Value codes, int32_t offset) {
  if (offset == 0)
    return codes;
  return createByteMap(b, codes, [&](ArrayRef<Expr> in) {
    return select(in[0] < 0, in[0] + offset, in[0] - offset);
  });
}

Value toCodes(B &b, Value value) {
  if (!isQuantized(value.getType()))
    return value;
  Operation *producer = value.getDefiningOp();
  if (producer && producer->hasAttr(kStandInAttrName))
    return producer->getOperand(0);
  RankedTensorType type = getCodesType(value);
  Type storage = getElement(value).getStorageType();
  int32_t offset = getStorageOffset(getElement(value));
  auto unpack = dyn_cast_if_present<UnpackOp>(producer);
  if (unpack && offset == 0 && unpack.getBits() < 8)
    return UnpackOp::create(b, type, unpack.getBytes(), unpack.getBits());
  if (unpack && offset == 0 && unpack.getBytes().getType() == type)
    return unpack.getBytes();
  if ((unpack || offset != 0) && hasConstantCodes(value))
    return createCodes(b, type, readCodes(value),
                       static_cast<int>(storage.getIntOrFloatBitWidth()));
  Value codes =
      b.createOrFold<quant::StorageCastOp>(type.clone(storage), value);
  if (codes.getType() != type)
    codes = arith::ExtSIOp::create(b, type, codes);
  return flipTopBit(b, codes, offset);
}

Operation *cloneOnCodes(B &b, Operation *op, ValueRange operands,
                        Type element) {
  SmallVector<Value> codes = llvm::map_to_vector(
      operands, [&](Value operand) { return toCodes(b, operand); });
  Operation *copy = b.clone(*op);
  copy->setOperands(codes);
  copy->getResult(0).setType(typeOf(op->getResult(0)).clone(element));
  return copy;
}

Value fromCodes(B &b, Value codes, Type element) {
  auto standIn = UnrealizedConversionCastOp::create(
      b, typeOf(codes).clone(element), codes);
  standIn->setAttr(kStandInAttrName, b.getUnitAttr());
  return standIn.getResult(0);
}

void finishStorageCasts(Operation *root) {
  rewriteInOrder(root, [](B &b, Operation *op) -> Value {
    if (!op->hasAttr(kStandInAttrName))
      return {};
    quant::QuantizedType element = getElement(op->getResult(0));
    Value codes = flipTopBit(b, op->getOperand(0), getStorageOffset(element));
    if (Type stored = typeOf(codes).clone(element.getStorageType());
        stored != codes.getType())
      codes = arith::TruncIOp::create(b, stored, codes);
    return quant::StorageCastOp::create(b, op->getResult(0).getType(), codes);
  });
}

} // namespace mlir::minmax
