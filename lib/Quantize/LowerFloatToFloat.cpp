// Products are integers wherever the scales can come out of their sum. Where
// they cannot, or an operand is a float, the codes are widened to floats.

#include "FloatToFloat.h"
#include "Rounding.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Rewriting.h"

#include <numeric>

namespace mlir::minmax {
namespace {

using B = ImplicitLocOpBuilder;
using Digits = SmallVector<Digit, 2>;

class FloatToFloatLowering {
public:
  Value lower(B &b, Operation *op);

private:
  Value getReals(B &b, Value operand);
  Digits getDigits(Value operand, const Rounding &rounding,
                   int64_t groupSize = 0);
  Value lowerMatmul(B &b, MatmulOp op);
  Value lowerConv(B &b, ConvOp op, const QuantizedWeights &weights);
  Value lowerLinear(B &b, LinearOp op, QuantizedWeights weights);

  /// Layers that share an input share its rounding.
  DenseMap<Value, Value> reals;
  DenseMap<std::pair<Value, int64_t>, Digits> digits;
};

Value addTo(B &b, Value total, Value term) {
  return total ? createPointwise<AddOp>(b, total, term) : term;
}

Value addBias(B &b, Value total, Value bias) {
  SmallVector<bool> isUnit(shapeOf(total).size(), true);
  isUnit.back() = false;
  return addTo(b, total, insertUnitAxes(b, bias, isUnit));
}

Value getWeightCodes(B &b, Value weight) {
  auto decode = weight.getDefiningOp<DecodeOp>();
  return decode ? decode.getCodes() : toCodes(b, weight);
}

/// The rounding of `operand`, if it gives integers whose parameters are the
/// same all along `axes`.
std::optional<Rounding> findIntegers(Value operand, ArrayRef<int64_t> axes) {
  std::optional<Rounding> rounding = Rounding::of(operand);
  if (rounding &&
      (!rounding->format.isInteger() || llvm::any_of(axes, [&](int64_t axis) {
        return rounding->getRun(axis) != 0;
      })))
    rounding.reset();
  return rounding;
}

Value multiplyWhole(B &b, Operation *layer, ArrayRef<Digit> digits,
                    const QuantizedWeights &weights) {
  Shape perChannel(shapeOf(layer->getResult(0)).size(), 1);
  perChannel.back() = weights.rows();
  Value scales = createConstant(b, perChannel, weights.scales);
  Value noBias = createConstant(b, weights.rows(), std::vector<int32_t>{0});
  Value total;
  for (const Digit &digit : digits)
    total = addTo(b, total,
                  scaleSums(b, applyLayer(b, layer, digit, weights, noBias),
                            digit.scale, scales));
  return addBias(b, total, layer->getOperand(2));
}

Value lowerEmbedding(B &b, GatherOp op, const QuantizedWeights &weights) {
  auto [scales, zeroPoints] = createParameters(b, weights);
  Value codes =
      gatherCodes(b, getWeightCodes(b, op.getInput()), op.getIndices());
  scales = createGather(b, scales, op.getIndices(), 0);
  zeroPoints = createGather(b, zeroPoints, op.getIndices(), 0);
  return DecodeOp::create(b, op.getType(), codes, scales, zeroPoints,
                          weights.groupSize,
                          getFloat8Attr(b.getContext(), weights.format));
}

Value FloatToFloatLowering::getReals(B &b, Value operand) {
  std::optional<Rounding> rounding = Rounding::of(operand);
  if (!rounding)
    return isF32Tensor(operand)
               ? operand
               : quant::DequantizeCastOp::create(
                     b, typeOf(operand).clone(b.getF32Type()), operand);
  Value &known = reals[operand];
  B early(operand.getLoc(), operand.getDefiningOp());
  return known ? known : known = rounding->emitReals(early);
}

Digits FloatToFloatLowering::getDigits(Value operand, const Rounding &rounding,
                                       int64_t groupSize) {
  Digits &known = digits[{operand, groupSize}];
  B early(operand.getLoc(), operand.getDefiningOp());
  return !known.empty() ? known : known = rounding.emitDigits(early, groupSize);
}

Value FloatToFloatLowering::lowerMatmul(B &b, MatmulOp op) {
  int64_t last = op.getType().getRank() - 1;
  std::optional<Rounding> lhs = findIntegers(op.getLhs(), last),
                          rhs = findIntegers(op.getRhs(), last - 1);
  if (!lhs || !rhs || shapeOf(op.getLhs()).back() > kMaxByteProducts) {
    Value left = getReals(b, op.getLhs());
    return MatmulOp::create(b, op.getType(), left, getReals(b, op.getRhs()));
  }
  Value total;
  for (const Digit &left : getDigits(op.getLhs(), *lhs))
    for (const Digit &right : getDigits(op.getRhs(), *rhs))
      total = addTo(b, total,
                    scaleSums(b, multiplyMatrices(b, left, right), left.scale,
                              right.scale));
  return total;
}

Value FloatToFloatLowering::lowerConv(B &b, ConvOp op,
                                      const QuantizedWeights &weights) {
  std::optional<Rounding> input = findIntegers(op.getInput(), {1, 2, 3});
  if (!input || !weights.format.isInteger() || weights.groups() > 1 ||
      weights.depth() > kMaxByteProducts) {
    Value image = getReals(b, op.getInput());
    Value filters = createDecode(b, getWeightCodes(b, op.getWeight()), weights);
    return cloneWith(b, op, {image, filters, op.getBias()});
  }
  Window window = getWindow(op);
  if (!input->isDynamic() || !input->format.hasZeroPoint() ||
      !(window[1].isPadded() || window[2].isPadded()))
    return multiplyWhole(b, op, getDigits(op.getInput(), *input), weights);

  // The code of the padding is known only at run time.
  Shape low, high;
  for (WindowAxis &axis : window) {
    low.push_back(std::exchange(axis.low, 0));
    high.push_back(std::exchange(axis.high, 0));
  }
  setWindow(op, window);
  input->real = createZeroPad(b, input->real, low, high);
  return multiplyWhole(b, op, input->emitDigits(b), weights);
}

Value FloatToFloatLowering::lowerLinear(B &b, LinearOp op,
                                        QuantizedWeights weights) {
  int64_t last = op.getType().getRank() - 1, depth = weights.depth();
  std::optional<Rounding> input = findIntegers(op.getInput(), {});
  int64_t run = input ? input->getRun(last) : 0;
  int64_t group = std::gcd(run, weights.groups() > 1 ? weights.groupSize : 0);
  if (group == 0)
    group = depth;
  bool isInteger = input && weights.format.isInteger() &&
                   input->treatsRowsAlike() && group <= kMaxByteProducts &&
                   (run == 0 || group >= kMinGroup) &&
                   (run == 0 || run == group || !input->isDynamic());
  if (isInteger && group == depth && weights.format.bits > 4)
    return multiplyWhole(b, op, getDigits(op.getInput(), *input), weights);

  if (!isInteger)
    group = std::min(weights.groupSize, depth);
  Shape scalar(last + 1, 1);
  Digits parts =
      isInteger ? getDigits(op.getInput(), *input, group)
                : Digits{{{padColumns(b, getReals(b, op.getInput()), group)},
                          createConstant(b, scalar, std::vector<float>{1})}};
  Value codes = getWeightCodes(b, op.getWeight());
  if (group != weights.groupSize || depth % group != 0) {
    weights.codes = readCodes(codes);
    weights = std::move(weights).regrouped(group);
    if (depth % group != 0)
      codes = createCodes(b, typeOf(codes).clone(weights.shape), weights.codes,
                          weights.format.bits);
  }
  auto [scales, zeroPoints] = createParameters(b, weights);
  Value total;
  for (const Digit &part : parts) {
    Value zeros = part.zeros
                      ? part.zeros
                      : createConstant(b, scalar, std::vector{part.zeroPoint});
    total = addTo(
        b, total,
        GroupedLinearOp::create(b, op.getType(), part.codes, codes, scales,
                                zeroPoints, part.scale, zeros,
                                getFloat8Attr(b.getContext(), weights.format)));
  }
  return addBias(b, total, op.getBias());
}

Value FloatToFloatLowering::lower(B &b, Operation *op) {
  if (!isa<ConvOp, LinearOp, MatmulOp, GatherOp>(op) ||
      !isF32Tensor(op->getResult(0)))
    return {};
  if (auto matmul = dyn_cast<MatmulOp>(op))
    return hasQuantizedType(op) || Rounding::of(matmul.getLhs())
               ? lowerMatmul(b, matmul)
               : Value();
  Value weight = op->getOperand(isa<GatherOp>(op) ? 0 : 1);
  std::optional<QuantizedWeights> weights = getWeightParameters(weight);
  if (!weights || !(isF32Tensor(weight) || hasConstantCodes(weight)))
    return {};
  if (auto gather = dyn_cast<GatherOp>(op))
    return gather.getAxis() == 0 ? lowerEmbedding(b, gather, *weights)
                                 : Value();
  if (auto conv = dyn_cast<ConvOp>(op))
    return lowerConv(b, conv, *weights);
  return lowerLinear(b, cast<LinearOp>(op), std::move(*weights));
}

} // namespace

void lowerFloatToFloatOps(Operation *root) {
  FloatToFloatLowering lowering;
  rewriteInOrder(root, [&](B &b, Operation *op) -> Value {
    Value result = lowering.lower(b, op);
    // A size that one operand leaves open may be known from the other.
    return result ? b.createOrFold<tensor::CastOp>(op->getResult(0).getType(),
                                                   result)
                  : result;
  });
}

} // namespace mlir::minmax
