#include "Products.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_EXPANDPACKEDPASS
#include "minmax/Passes.h.inc"

using B = ImplicitLocOpBuilder;
using In = ArrayRef<Expr>;

static Value expandUnpack(B &b, UnpackOp op) {
  Packing packing = getPacking(op);
  Value bytes = splitColumns(b, op.getBytes(), 1);
  Shape shape(shapeOf(bytes).size(), 1);
  shape.back() = packing.perByte();
  std::vector<int32_t> shifts;
  for (int field = 1; field <= packing.perByte(); ++field)
    shifts.push_back(32 - field * packing.bits);
  Value codes =
      createByteMap(b, {bytes, createConstant(b, shape, shifts)}, [&](In in) {
        return in[0] << in[1] >> (32 - packing.bits);
      });
  codes = takeColumns(b, joinColumns(b, codes), packing.rowLength);
  int64_t kept = typeOf(codes).getRank() - 1, rank = op.getType().getRank();
  return rank == kept + 1
             ? codes
             : tensor::ExpandShapeOp::create(b, op.getType(), codes,
                                             groupLastAxes(kept, rank));
}

/// `f32(codes - zeroPoints)`, or the 8-bit floats whose bits they are.
static Value widenCodes(B &b, Value codes, Value zeroPoints,
                        std::optional<Type> float8) {
  if (!float8)
    return createMap(b, {codes, zeroPoints},
                     [&](In in) { return (in[0] - in[1]).to(b.getF32Type()); });
  Float8 type = getFormat(*float8, true).value_or(Format()).getFloat8();
  std::vector<float> table;
  for (int bits = 0; bits <= UINT8_MAX; ++bits)
    table.push_back(type.decode(static_cast<uint8_t>(bits)));
  Value indices = createMap(b, codes, [](In in) { return in[0] & UINT8_MAX; });
  return createGather(b, createConstant(b, UINT8_MAX + 1, table), indices, 0);
}

static Value expandDecode(B &b, DecodeOp op) {
  auto spread = [&](Value parameters) {
    return shapeOf(parameters).back() == 1
               ? parameters
               : repeatColumns(b, parameters,
                               static_cast<int64_t>(op.getGroupSize()),
                               shapeOf(op).back());
  };
  Value values =
      widenCodes(b, op.getCodes(), spread(op.getZeroPoint()), op.getFloat8());
  return createPointwise<MulOp>(b, values, spread(op.getScale()));
}

/// As a batch of matrices, one for each group.
static Value expandGroupedLinear(B &b, GroupedLinearOp op) {
  int64_t rank = op.getType().getRank(), size = op.getGroupSize();
  SmallVector<ReassociationIndices> rowsAndColumns{
      llvm::to_vector_of<int64_t, 2>(llvm::seq(rank - 1)), {rank - 1}};
  auto byGroup = [&](Value value, int64_t members, ArrayRef<int64_t> order) {
    if (typeOf(value).getRank() == 1)
      value = insertUnitAxes(b, value, {true, false});
    else if (typeOf(value).getRank() > 2)
      value = tensor::CollapseShapeOp::create(b, value, rowsAndColumns);
    return createTranspose(b, splitColumns(b, value, members), order);
  };
  auto left = [&](Value value, int64_t members = 1) {
    return byGroup(value, members, {1, 0, 2});
  };
  auto right = [&](Value value, int64_t members = 1) {
    return byGroup(value, members, {1, 2, 0});
  };
  auto isZero = [](Value value) { return matchPattern(value, m_Zero()); };

  Value lhs = left(op.getInput(), size), rhs = right(op.getWeight(), size);
  Value zeroPoints = right(op.getWeightZeroPoint()), sums;
  if (isF32Tensor(lhs)) {
    rhs = widenCodes(b, rhs, zeroPoints, op.getFloat8());
    Shape shape(shapeOf(lhs));
    shape.back() = shapeOf(rhs).back();
    sums = MatmulOp::create(b, typeOf(lhs).clone(shape), lhs, rhs);
  } else {
    Value zeros = op.getInputZeroPoint();
    sums = multiplyMatrices(
        b, {lhs, 0, isZero(zeros) ? Value() : left(zeros)},
        {rhs, 0, isZero(op.getWeightZeroPoint()) ? Value() : zeroPoints});
  }
  Value inputScale = left(op.getInputScale());
  Value terms = scaleSums(b, sums, inputScale, right(op.getWeightScale()));
  Value total =
      dropUnitAxes(b, reduceAxes<SumPoolOp>(b, terms, 0, b.getF32Type()),
                   {true, rank == 1, false});
  return rank <= 2 ? total
                   : tensor::ExpandShapeOp::create(b, op.getType(), total,
                                                   rowsAndColumns,
                                                   reifyResultSizes(b, op));
}

namespace {
struct ExpandPacked : impl::ExpandPackedPassBase<ExpandPacked> {
  void runOnOperation() override {
    rewriteInOrder(getOperation(), [](B &b, Operation *op) {
      if (hasQuantizedType(op))
        return Value();
      return TypeSwitch<Operation *, Value>(op)
          .Case([&](UnpackOp unpack) { return expandUnpack(b, unpack); })
          .Case([&](DecodeOp decode) { return expandDecode(b, decode); })
          .Case([&](GroupedLinearOp layer) {
            return expandGroupedLinear(b, layer);
          })
          .Default(Value());
    });
  }
};
} // namespace

} // namespace mlir::minmax
