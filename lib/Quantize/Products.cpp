#include "Products.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Builders.h"

namespace mlir::minmax {

using B = ImplicitLocOpBuilder;

static Value subtractProduct(B &b, Value sums, Value zeros, Value others) {
  return createMap(b, {sums, zeros, others}, [](ArrayRef<Expr> in) {
    return subtractZeroPoint(in[0], in[1], in[2]);
  });
}

static Value sumAlong(B &b, Value codes, int32_t zeroPoint, int64_t axis) {
  auto pool = reduceAxes<SumPoolOp>(b, codes, axis, b.getI32Type());
  pool.setInputZeroPoint(zeroPoint);
  return pool;
}

Value multiplyMatrices(B &b, const Centred &lhs, const Centred &rhs) {
  Shape shape(shapeOf(lhs.codes));
  shape.back() = shapeOf(rhs.codes).back();
  auto last = static_cast<int64_t>(shape.size()) - 1;
  Value leftSums, rightSums;
  if (rhs.zeros)
    leftSums = sumAlong(b, lhs.codes, lhs.zeroPoint, last);
  if (lhs.zeros) {
    Value centred =
        rhs.zeros ? createMap(b, {rhs.codes, rhs.zeros},
                              [](ArrayRef<Expr> in) { return in[0] - in[1]; })
                  : rhs.codes;
    rightSums = sumAlong(b, centred, rhs.zeroPoint, last - 1);
  }
  Value sums =
      MatmulOp::create(b, RankedTensorType::get(shape, b.getI32Type()),
                       lhs.codes, rhs.codes, lhs.zeroPoint, rhs.zeroPoint);
  if (leftSums)
    sums = subtractProduct(b, sums, rhs.zeros, leftSums);
  return rightSums ? subtractProduct(b, sums, lhs.zeros, rightSums) : sums;
}

static Value cloneLayer(B &b, Operation *layer, const Centred &input,
                        Value weight, Value bias) {
  Shape shape(shapeOf(layer->getResult(0)));
  shape.back() = shapeOf(weight).front();
  Operation *copy = b.clone(*layer);
  copy->setOperands({input.codes, weight, bias});
  copy->getResult(0).setType(RankedTensorType::get(shape, b.getI32Type()));
  if (auto conv = dyn_cast<ConvOp>(copy))
    conv.setInputZeroPoint(input.zeroPoint);
  else
    cast<LinearOp>(copy).setInputZeroPoint(input.zeroPoint);
  return copy->getResult(0);
}

/// The sum of the codes that each output reads: the layer with weights of 1.
static Value sumWindows(B &b, Operation *layer, const Centred &input) {
  auto conv = dyn_cast<ConvOp>(layer);
  if (!conv)
    return sumAlong(b, input.codes, input.zeroPoint,
                    typeOf(input.codes).getRank() - 1);
  Shape shape(shapeOf(conv.getWeight()));
  int64_t groups = getGroupCount(conv),
          filters = std::exchange(shape.front(), groups);
  Value ones = createConstant(b, shape, std::vector<int8_t>{1});
  Value sums = cloneLayer(b, layer, input, ones,
                          createConstant(b, groups, std::vector<int32_t>{0}));
  return groups == 1 ? sums : repeatColumns(b, sums, filters / groups, filters);
}

Value applyLayer(B &b, Operation *layer, const Centred &input,
                 QuantizedWeights weights, Value bias) {
  Shape perChannel(shapeOf(layer->getResult(0)).size(), 1);
  perChannel.back() = weights.rows();
  Value windows =
      weights.hasZeroPoints() ? sumWindows(b, layer, input) : nullptr;
  Value codes = toCodes(b, layer->getOperand(1));
  Value sums = cloneLayer(b, layer, input, codes, bias);
  if (windows)
    sums = subtractProduct(
        b, sums, createConstant(b, perChannel, weights.zeroPoints), windows);
  if (!input.zeros)
    return sums;
  weights.codes = readCodes(codes);
  return subtractProduct(b, sums, input.zeros,
                         createConstant(b, perChannel, weights.sumGroups()));
}

Value scaleSums(B &b, Value sums, Value lhsScale, Value rhsScale) {
  return createMap(b, {sums, lhsScale, rhsScale}, [&](ArrayRef<Expr> in) {
    return in[0].to(b.getF32Type()) * (in[1] * in[2]);
  });
}

Value gatherCodes(B &b, Value table, Value indices) {
  auto unpack = table.getDefiningOp<UnpackOp>();
  if (!unpack)
    return createGather(b, table, indices, 0);
  return UnpackOp::create(
      b, typeOf(table).clone(getGatherShape(table, indices, 0)),
      createGather(b, unpack.getBytes(), indices, 0), unpack.getBits());
}

} // namespace mlir::minmax
