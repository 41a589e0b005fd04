#include "minmax/Dialect/StoredCodes.h"

#include "minmax/Dialect/Schemes.h"

#include "mlir/Dialect/Quant/IR/Quant.h"

namespace mlir::minmax {

Packing getPacking(UnpackOp op) {
  return {
      static_cast<int>(op.getBits()),
      countElements(shapeOf(op).drop_front(shapeOf(op.getBytes()).size() - 1))};
}

int32_t getStorageOffset(Type element) {
  auto type = dyn_cast<quant::QuantizedType>(element);
  return type && !type.isSigned() && type.getStorageTypeIntegralWidth() <= 16
             ? 1 << (type.getStorageTypeIntegralWidth() - 1)
             : 0;
}

Value createCodes(ImplicitLocOpBuilder &b, RankedTensorType type,
                  const std::vector<int8_t> &codes, int width) {
  Type element = type.getElementType();
  int32_t offset = getStorageOffset(element);
  int bits = Packing::getBitsFor(width);
  if (!isQuantized(element) && bits == 8)
    return createConstant(b, type.getShape(), codes);
  // `quant.scast` takes only whole blocks, and a storage type of the same
  // width.
  if (width == 8 && !isa<quant::UniformQuantizedSubChannelType>(element))
    return quant::StorageCastOp::create(
        b, type,
        createConstant(b, type.getShape(), Packing{8, 1}.pack(codes, offset)));
  Packing packing{bits, countElements(type.getShape().drop_front())};
  return UnpackOp::create(
      b, type,
      createConstant(b, {type.getDimSize(0), packing.rowBytes()},
                     packing.pack(codes, offset)),
      bits);
}

static Value findBytes(Value value) {
  Operation *producer = value.getDefiningOp();
  return isa_and_present<UnpackOp, quant::StorageCastOp>(producer)
             ? producer->getOperand(0)
             : value;
}

bool hasConstantCodes(Value value) {
  return getElementTypeOrSelf(findBytes(value)).isInteger(8) &&
         getConstantBytes(findBytes(value));
}

std::vector<int8_t> readCodes(Value value) {
  if (!hasConstantCodes(value))
    return {};
  std::vector<int8_t> bytes =
      readConstant<int8_t>(findBytes(value)).value_or(std::vector<int8_t>());
  int32_t offset = getStorageOffset(getElementTypeOrSelf(value));
  if (auto unpack = value.getDefiningOp<UnpackOp>())
    return getPacking(unpack).unpack(bytes, offset);
  return offset == 0 ? bytes : Packing{8, 1}.unpack(bytes, offset);
}

static std::optional<QuantizedWeights>
readParameters(Value codes, Value scale, Value zeroPoint, int64_t groupSize,
               std::optional<Type> float8) {
  auto scales = readConstant<float>(scale);
  auto zeroPoints = readConstant<int8_t>(zeroPoint);
  if (!hasConstantCodes(codes) || !scales || !zeroPoints ||
      shapeOf(codes).size() < 2 || shapeOf(scale)[0] != shapeOf(codes)[0])
    return std::nullopt;
  Format format;
  if (float8)
    format = getFormat(*float8, true).value_or(format);
  else if (auto unpack = codes.getDefiningOp<UnpackOp>())
    format.bits = static_cast<int>(unpack.getBits());
  QuantizedWeights weights{
      format, Shape(shapeOf(codes)), groupSize,
      {},     std::move(*scales),    std::move(*zeroPoints)};
  if (static_cast<int64_t>(weights.scales.size()) !=
      weights.rows() * weights.groups())
    return std::nullopt;
  return weights;
}

std::optional<QuantizedWeights> readParameters(DecodeOp op) {
  return readParameters(op.getCodes(), op.getScale(), op.getZeroPoint(),
                        static_cast<int64_t>(op.getGroupSize()),
                        op.getFloat8());
}

std::optional<QuantizedWeights> readParameters(GroupedLinearOp op) {
  return readParameters(op.getWeight(), op.getWeightScale(),
                        op.getWeightZeroPoint(), op.getGroupSize(),
                        op.getFloat8());
}

} // namespace mlir::minmax
