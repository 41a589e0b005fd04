// Each quantized op becomes integer ops between the casts of StorageCasts.h,
// which cancel.

#include "Accumulators.h"
#include "FloatToFloat.h"
#include "ForeignOps.h"
#include "Normalizations.h"
#include "Rounding.h"
#include "Signatures.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_MAKEINTEGERPASS
#include "minmax/Passes.h.inc"

using B = ImplicitLocOpBuilder;

//===----------------------------------------------------------------------===//
// Sums and their rescaling
//===----------------------------------------------------------------------===//

static Value lowerSum(B &b, Operation *op, float sign) {
  Value result = op->getResult(0);
  for (unsigned index : {0, 1})
    if (getCodesType(op->getOperand(index)).getElementType().isInteger(32))
      return addToSums(b, op->getOperand(index), op->getOperand(1 - index),
                       result);
  return combineLinearly(b,
                         {{op->getOperand(0), splatLike(result, 1)},
                          {op->getOperand(1), splatLike(result, sign)}},
                         splatLike(result, 0), result);
}

static Value lowerAffine(B &b, AffineOp op) {
  Value input = op.getInput();
  HostTensor scale = evaluateBeside(op.getScale(), input),
             shift = evaluateBeside(op.getShift(), input);
  Uniform from = getParams(input), to = getParams(op);
  // Too close to 1 to move a code.
  auto isOne = [&](float factor) {
    return std::abs(double{factor} * from.scale / to.scale - 1) < 0x1p-18;
  };
  bool keepsCodes =
      hasChannelScales(input.getType()) && isPerTensorByte(op) &&
      shapeOf(input) == shapeOf(op) && from.zeroPoint == to.zeroPoint &&
      from.codes.min == to.codes.min && from.codes.max == to.codes.max &&
      Range::of(shift.values).magnitude() == 0 &&
      llvm::all_of((scale * getScaleShares(input)).values, isOne);
  return keepsCodes ? toCodes(b, input)
                    : combineLinearly(b, Term{input, scale}, shift, op);
}

static Value lowerProduct(B &b, MulOp op) {
  auto centre = [&](Value input) {
    return createWide(b, {input, splatLike(input, 1)}, splatLike(input, 0),
                      getParams(input).scale);
  };
  Value lhs = centre(op.getLhs());
  Value product = createPointwise<MulOp>(b, lhs, centre(op.getRhs()));
  return rescale(b,
                 {product, double{getParams(op.getLhs()).scale} *
                               getParams(op.getRhs()).scale},
                 op);
}

template <typename Op>
static Op cloneAsSums(B &b, Op op, ValueRange operands) {
  return cast<Op>(cloneOnCodes(b, op, operands, b.getI32Type()));
}

static Value lowerLayer(B &b, Operation *op) {
  Value input = op->getOperand(0), result = op->getResult(0);
  std::optional<QuantizedWeights> weights =
      getWeightParameters(op->getOperand(1));
  if (!weights)
    return {};
  Uniform params = getParams(input);
  Centred codes{toCodes(b, input), params.zeroPoint};
  Accumulators sums(
      applyLayer(b, op, codes, *weights, toCodes(b, op->getOperand(2))), 0);
  sums.unitShape.back() = weights->rows();
  sums.units.clear();
  for (double scale : weights->scales)
    sums.units.push_back(scale * params.scale);
  return rescale(b, sums, result);
}

static Value lowerMatmul(B &b, MatmulOp op) {
  Uniform lhs = getParams(op.getLhs()), rhs = getParams(op.getRhs());
  MatmulOp matmul = cloneAsSums(b, op, op->getOperands());
  matmul.setLhsZeroPoint(lhs.zeroPoint);
  matmul.setRhsZeroPoint(rhs.zeroPoint);
  return rescale(b, {matmul, double{lhs.scale} * rhs.scale}, op);
}

static Value lowerSumPool(B &b, SumPoolOp op) {
  Uniform input = getParams(op.getInput());
  SumPoolOp pool = cloneAsSums(b, op, op.getInput());
  pool.setInputZeroPoint(input.zeroPoint);
  Accumulators sums(pool, input.scale);
  if (op.getFactor()) {
    HostTensor factor = evaluate(op.getFactor());
    sums.unitShape = factor.shape;
    sums.units.clear();
    for (float value : factor.values)
      sums.units.push_back(double{value} * input.scale);
  }
  return rescale(b, sums.times(getScaleShares(op.getInput())), op);
}

/// Rows of a table have scales of their own, which are gathered beside them.
static Value lowerEmbedding(B &b, GatherOp op) {
  std::optional<QuantizedWeights> table = getWeightParameters(op.getInput());
  if (!table || table->hasZeroPoints())
    return {};
  ArrayRef<float> scales = table->scales;
  double unit = getEmbeddingUnit(scales);
  Shape shape(shapeOf(op.getInput()).size(), 1);
  shape.front() = static_cast<int64_t>(scales.size());
  std::vector<int32_t> steps;
  for (double scale : scales)
    steps.push_back(static_cast<int32_t>(std::nearbyint(scale / unit)));
  Value codes = gatherCodes(b, toCodes(b, op.getInput()), op.getIndices());
  Value factors =
      createGather(b, createConstant(b, shape, steps), op.getIndices(), 0);
  Value sums = createMap(b, {codes, factors},
                         [](ArrayRef<Expr> in) { return in[0] * in[1]; });
  return rescale(b, {sums, unit}, op);
}

//===----------------------------------------------------------------------===//
// Ops on codes
//===----------------------------------------------------------------------===//

static Value lowerClamp(B &b, ClampOp op) {
  std::vector<int32_t> lows, highs;
  for (Uniform params : listParams(op.getType().getElementType())) {
    lows.push_back(params.quantize(op.getMin().convertToFloat()));
    highs.push_back(params.quantize(op.getMax().convertToFloat()));
  }
  Value codes = toCodes(b, op.getInput());
  if (lows.empty())
    return {};
  if (!llvm::all_equal(lows) || !llvm::all_equal(highs)) {
    Shape shape = getScaleShares(op).shape;
    return createByteMap(
        b,
        {codes, createConstant(b, shape, lows),
         createConstant(b, shape, highs)},
        [](ArrayRef<Expr> in) { return min(max(in[0], in[1]), in[2]); });
  }
  Uniform params = getParams(op);
  int32_t min = lows.front(), max = highs.front();
  if (min == params.codes.min && max == params.codes.max)
    return codes;
  if (auto rescale = codes.getDefiningOp<RescaleOp>();
      rescale && codes.hasOneUse() && op.getInput().hasOneUse()) {
    rescale.setMin(std::clamp(rescale.getMin(), min, max));
    rescale.setMax(std::clamp(rescale.getMax(), min, max));
    return codes;
  }
  return createClamp(b, codes, static_cast<float>(min),
                     static_cast<float>(max));
}

static Value lowerMap(B &b, MapOp op) {
  Uniform input = getParams(op.getOperand(0)), output = getParams(op);
  std::vector<float> points;
  for (int32_t code = INT8_MIN; code <= INT8_MAX; ++code)
    points.push_back(input.dequantize(code));
  std::optional<std::vector<float>> results = evaluateMap(op, points);
  if (!results)
    return {};
  SmallVector<int8_t> table;
  for (float real : *results)
    table.push_back(static_cast<int8_t>(output.quantize(real)));
  return TableOp::create(b, getCodesType(op), toCodes(b, op.getOperand(0)),
                         table);
}

static Value lowerMovement(B &b, Operation *op) {
  if (!isPerTensorByte(op->getResult(0)) &&
      !hasChannelScales(op->getResult(0).getType()))
    return {};
  Operation *copy = cloneOnCodes(b, op, op->getOperands(), b.getI8Type());
  if (auto pad = dyn_cast<PadOp>(copy))
    pad.setValue(APFloat(
        static_cast<float>(getParams(op->getResult(0))
                               .quantize(pad.getValue().convertToFloat()))));
  return copy->getResult(0);
}

static Value lowerQuantize(B &b, quant::QuantizeCastOp op) {
  if (!isPerTensorByte(op) && !hasChannelScales(op.getType()))
    return {};
  Uniform params = getParams(op);
  Value input = op.getInput();
  if (!isPerTensorByte(op)) {
    HostTensor inverses{getScaleShares(op).shape, {}};
    for (Uniform own : listParams(getElementTypeOrSelf(op.getType())))
      inverses.values.push_back(own.inverseScale());
    input = createScaled(b, input, inverses);
    params.scale = 1;
  }
  Value codes =
      QuantizeOp::create(b, getCodesType(op), input,
                         APFloat(params.inverseScale()), params.zeroPoint);
  if (params.codes.span() == kInt8Codes.span())
    return codes;
  return createClamp(b, codes, static_cast<float>(params.codes.min),
                     static_cast<float>(params.codes.max));
}

static Value lowerDequantize(B &b, quant::DequantizeCastOp op) {
  Value input = op.getInput();
  Type element = getElementTypeOrSelf(input);
  if (!isF32Tensor(op) ||
      !(isPerTensorByte(input) || hasChannelScales(input.getType()) ||
        getCodesType(input).getElementType().isInteger(32)))
    return {};
  HostTensor scale = splatLike(input, 0);
  int32_t zeroPoint = 0;
  if (auto channels = dyn_cast<quant::UniformQuantizedPerAxisType>(element)) {
    scale.values.assign(channels.getScales().begin(),
                        channels.getScales().end());
    scale.shape[channels.getQuantizedDimension()] =
        static_cast<int64_t>(scale.values.size());
    zeroPoint =
        hasChannelScales(input.getType()) ? getParams(input).zeroPoint : 0;
  } else if (isa<quant::UniformQuantizedType>(element)) {
    scale.values = {getParams(input).scale};
    zeroPoint = getParams(input).zeroPoint;
  } else {
    return {};
  }
  Value codes = toCodes(b, input);
  return DequantizeOp::create(b, op.getType(), codes, createConstant(b, scale),
                              zeroPoint);
}

/// The codes of the result of a quantized op.
static Value lowerToCodes(B &b, Operation *op) {
  Value result = op->getResult(0);
  if (auto cast = dyn_cast<quant::QuantizeCastOp>(op))
    return lowerQuantize(b, cast);
  if (auto known = dyn_cast<QuantizableOpInterface>(op)) {
    if (isForeign(op))
      return buildIntegerForm(known);
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      if (known.getOperandRole(index) == OperandRole::Parameter &&
          isF32Tensor(operand) &&
          !(isConstant(operand) && evaluate(operand).isFinite()))
        return {};
  }
  return TypeSwitch<Operation *, Value>(op)
      .Case<ConvOp, LinearOp>([&](auto) { return lowerLayer(b, op); })
      .Case([&](MatmulOp matmul) { return lowerMatmul(b, matmul); })
      .Case([&](SumPoolOp pool) { return lowerSumPool(b, pool); })
      .Case([&](AddOp) { return lowerSum(b, op, 1); })
      .Case([&](SubOp) { return lowerSum(b, op, -1); })
      .Case([&](MulOp mul) { return lowerProduct(b, mul); })
      .Case([&](AffineOp affine) { return lowerAffine(b, affine); })
      .Case([&](RequantizeOp requantize) {
        return combineLinearly(
            b, Term{requantize.getInput(), splatLike(result, 1)},
            splatLike(result, 0), result);
      })
      .Case([&](ClampOp clamp) { return lowerClamp(b, clamp); })
      .Case([&](MapOp map) { return lowerMap(b, map); })
      .Case([&](SoftmaxOp softmax) { return expandSoftmax(b, softmax); })
      .Case([&](NormOp norm) { return expandNorm(b, norm); })
      .Case([&](GatherOp gather) {
        return isPerTensorByte(gather.getInput()) ? lowerMovement(b, op)
                                                  : lowerEmbedding(b, gather);
      })
      .Case<MaxPoolOp, PadOp, TransposeOp>(
          [&](auto) { return lowerMovement(b, op); })
      .Default(Value());
}

static Value lower(B &b, Operation *op) {
  Value result = op->getResult(0);
  if (auto cast = dyn_cast<quant::DequantizeCastOp>(op))
    return lowerDequantize(b, cast);
  if (isa<PinOp>(op))
    return op->getOperand(0);
  if (auto dim = dyn_cast<tensor::DimOp>(op);
      dim && isQuantized(dim.getSource().getType()))
    return tensor::DimOp::create(b, toCodes(b, dim.getSource()),
                                 dim.getIndex());
  if (isa<RoundOp>(op)) {
    std::optional<Rounding> rounding = Rounding::of(result);
    return rounding ? rounding->emitReals(b) : Value();
  }
  if (isQuantized(result.getType())) {
    Value codes = lowerToCodes(b, op);
    if (!codes ||
        failed(verifyCompatibleShape(shapeOf(codes), shapeOf(result))))
      return {};
    codes = b.createOrFold<tensor::CastOp>(typeOf(codes).clone(shapeOf(result)),
                                           codes);
    return fromCodes(b, codes, getElementTypeOrSelf(result));
  }
  if (auto softmax = dyn_cast<SoftmaxOp>(op))
    return expandSoftmax(b, softmax);
  if (auto norm = dyn_cast<NormOp>(op))
    return expandNorm(b, norm);
  // Back ends see a float average as they do an integer one: sum, then scale.
  if (auto pool = dyn_cast<SumPoolOp>(op); pool && pool.getFactor()) {
    Value sum =
        cloneOnCodes(b, op, pool.getInput(), b.getF32Type())->getResult(0);
    return createPointwise<AffineOp>(b, sum, Value(pool.getFactor()),
                                     createConstant(b, splatLike(sum, 0)));
  }
  return {};
}

static Value expandIfFloat(B &b, Operation *op) {
  auto known = dyn_cast<QuantizableOpInterface>(op);
  return known && !hasQuantizedType(op) ? known.expand(b) : Value();
}

static LogicalResult checkIsLowered(Operation *op) {
  // Tensor ops have a meaning on any element type.
  if (isa_and_present<tensor::TensorDialect>(op->getDialect()) ||
      (isForeign(op) && !isa<QuantizableOpInterface>(op)) ||
      !hasQuantizedType(op))
    return success();
  return op->emitOpError("has no integer form; expected ")
         << (isForeign(op)
                 ? "getIntegerForm to give i8 codes in the shape of its result"
                 : "finite constant parameters, and a body of known scalar "
                   "ops");
}

namespace {
struct MakeInteger : impl::MakeIntegerPassBase<MakeInteger> {
  void runOnOperation() override {
    if (failed(verifyResources(getOperation())))
      return signalPassFailure();
    rewriteInOrder(getOperation(), expandIfFloat);
    lowerFloatToFloatOps(getOperation());
    rewriteInOrder(getOperation(), lower);
    finishStorageCasts(getOperation());
    lowerSignatures(getOperation());
    rewriteInOrder(getOperation(), [](B &b, Operation *op) {
      auto cast = dyn_cast<quant::StorageCastOp>(op);
      return cast && isQuantized(cast.getInput().getType()) &&
                     cast.getInput().getDefiningOp<quant::StorageCastOp>()
                 ? b.createOrFold<quant::StorageCastOp>(cast.getType(),
                                                        cast.getInput())
                 : Value();
    });
    WalkResult left = getOperation().walk(
        [](Operation *op) -> WalkResult { return checkIsLowered(op); });
    if (left.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::minmax
