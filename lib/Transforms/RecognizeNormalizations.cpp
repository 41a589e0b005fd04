// Front ends spell softmax and the norms in many ways. By now each function of
// one tensor is a single map, so the maps are told by the values they compute.

#include "Simplify.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::minmax {

template <typename Op>
static Op getProducer(Value value) {
  return value ? unpin(value).getDefiningOp<Op>() : Op();
}

/// The input of `value`, if that is a map that agrees with `function` at zero
/// and on a wide sweep of magnitudes with the given signs.
static Value matchFunction(Value value, ArrayRef<float> signs,
                           function_ref<double(double)> function) {
  auto map = getProducer<MapOp>(value);
  if (!map || map.getNumOperands() != 1 || !isF32Tensor(map.getOperand(0)))
    return {};
  std::vector<float> points{0};
  for (int step = -60; step <= 60; ++step)
    for (float sign : signs)
      points.push_back(sign * std::exp2(static_cast<float>(step) / 2));
  std::optional<std::vector<float>> results = evaluateMap(map, points);
  if (!results)
    return {};
  for (auto [point, result] : llvm::zip_equal(points, *results)) {
    auto expected = static_cast<float>(function(point));
    if (result != expected && !(std::abs(result / expected - 1) < 1e-5f))
      return {};
  }
  return unpin(map.getOperand(0));
}

namespace {
/// `numerator / denominator`, or `numerator * denominator` if not `isDivision`.
struct Quotient {
  Value numerator, denominator;
  bool isDivision;
};

/// A sum or maximum of one whole axis.
struct AxisReduction {
  Value input;
  int64_t axis;
};
} // namespace

/// The ways to read `op` as a quotient.
static SmallVector<Quotient, 2> matchQuotients(Operation *op) {
  if (auto mul = dyn_cast<MulOp>(op))
    return {{unpin(mul.getLhs()), mul.getRhs(), false},
            {unpin(mul.getRhs()), mul.getLhs(), false}};
  auto map = dyn_cast<MapOp>(op);
  if (!map)
    return {};
  Block &body = map.getBody().front();
  auto divide = body.back().getOperand(0).getDefiningOp<arith::DivFOp>();
  if (!divide || !llvm::equal(divide->getOperands(), body.getArguments()))
    return {};
  return {{unpin(op->getOperand(0)), op->getOperand(1), true}};
}

/// Looks through reshapes, which here can only drop and restore unit axes.
template <typename Op>
static std::optional<AxisReduction> matchReduction(Value value,
                                                   bool isMean = false) {
  Op pool = value ? skipReshapes<PinOp>(value).getDefiningOp<Op>() : Op();
  if (!pool)
    return std::nullopt;
  Window window = getWindow(pool);
  auto isReduced = [](const WindowAxis &axis) {
    return axis.size != 1 || axis.isPadded();
  };
  int64_t axis = llvm::find_if(window, isReduced) - window.begin();
  if (llvm::count_if(window, isReduced) != 1 || window[axis].isPadded())
    return std::nullopt;
  Shape shape(shapeOf(pool.getInput()));
  int64_t length = std::exchange(shape[axis], 1);
  if (window[axis].size != std::max(length, WindowAxis::kWholeAxis) ||
      ArrayRef(shape) != shapeOf(pool) ||
      (pool->getNumOperands() == 2) != isMean)
    return std::nullopt;
  if (isMean) {
    Value factor = pool->getOperand(1);
    if (!isConstant(factor) || !evaluate(factor).isSplat() ||
        std::abs(evaluate(factor).values[0] * static_cast<float>(length) - 1) >
            1e-5f)
      return std::nullopt;
  }
  return AxisReduction{unpin(pool.getInput()), axis};
}

/// Whether `value` has the shape of `reduction`, with the reduced axis kept.
static bool linesUp(Value value, const AxisReduction &reduction) {
  Shape shape(shapeOf(reduction.input));
  shape[reduction.axis] = 1;
  return ArrayRef(shape) == shapeOf(value);
}

/// The `x` of `x - reduce(x)`.
template <typename Op>
static Value matchOffset(Value value, int64_t axis, bool isMean) {
  auto sub = getProducer<SubOp>(value);
  auto reduction =
      sub ? matchReduction<Op>(sub.getRhs(), isMean) : std::nullopt;
  if (!reduction || reduction->axis != axis ||
      reduction->input != unpin(sub.getLhs()) ||
      !linesUp(sub.getRhs(), *reduction))
    return {};
  return sub.getLhs();
}

static Value matchSoftmax(ImplicitLocOpBuilder &b, const Quotient &q) {
  Value total = q.isDivision ? q.denominator
                             : matchFunction(q.denominator, 1,
                                             [](double x) { return 1 / x; });
  auto sum = matchReduction<SumPoolOp>(total);
  if (!sum || sum->input != q.numerator || !linesUp(q.denominator, *sum))
    return {};
  Value shifted =
      matchFunction(q.numerator, -1, [](double x) { return std::exp(x); });
  Value input = matchOffset<MaxPoolOp>(shifted, sum->axis, /*isMean=*/false);
  return input ? createSoftmax(b, input, sum->axis) : Value();
}

static Value matchSquare(Value value) {
  return matchFunction(value, {-1, 1}, [](double x) { return x * x; });
}

/// The `x` of `mean(x * x)`.
static std::optional<AxisReduction> matchMeanSquare(Value value) {
  auto mean = matchReduction<SumPoolOp>(value, /*isMean=*/true);
  Value input = mean ? matchSquare(mean->input) : Value();
  if (!mean || !input)
    return std::nullopt;
  return AxisReduction{input, mean->axis};
}

/// The `x` of `mean(d * d)` with `d = x - mean(x)`, or of
/// `mean(x * x) - mean(x)^2`, which Flax also keeps from going negative.
static std::optional<AxisReduction> matchVariance(Value value) {
  if (std::optional<AxisReduction> squares = matchMeanSquare(value)) {
    Value input =
        matchOffset<SumPoolOp>(squares->input, squares->axis, /*isMean=*/true);
    if (!input)
      return std::nullopt;
    return AxisReduction{unpin(input), squares->axis};
  }
  value = skipReshapes<PinOp>(value);
  if (Operation *op = value.getDefiningOp(); isRelu(op))
    value = skipReshapes<PinOp>(op->getOperand(0));
  auto sub = value.getDefiningOp<SubOp>();
  if (!sub || sub.getLhs().getType() != sub.getRhs().getType())
    return std::nullopt;
  auto squares = matchMeanSquare(sub.getLhs());
  auto mean = matchReduction<SumPoolOp>(
      matchSquare(skipReshapes<PinOp>(sub.getRhs())), /*isMean=*/true);
  if (!squares || !mean || squares->input != mean->input ||
      squares->axis != mean->axis)
    return std::nullopt;
  return mean;
}

/// A norm along any axis. The others keep their order, so that the transposes
/// cancel those of a convolution.
static Value createNorm(ImplicitLocOpBuilder &b, Value input, int64_t axis,
                        double epsilon, bool isCentred) {
  Shape order = llvm::to_vector(llvm::seq(typeOf(input).getRank()));
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  input = createTranspose(b, input, order);
  Value scale = createConstant(b, HostTensor::splat(1, order.size()));
  Value shift = createConstant(b, HostTensor::splat(0, order.size()));
  Value norm = NormOp::create(b, input.getType(), input, scale, shift,
                              APFloat(static_cast<float>(epsilon)), isCentred);
  return createTranspose(b, norm, invertPermutationVector(order));
}

static Value matchNorm(ImplicitLocOpBuilder &b, const Quotient &q) {
  auto root = skipReshapes<PinOp>(q.denominator).getDefiningOp<MapOp>();
  auto atZero = root && root.getNumOperands() == 1 ? evaluateMap(root, 0.0f)
                                                   : std::nullopt;
  if (!atZero)
    return {};
  double power = q.isDivision ? 0.5 : -0.5,
         epsilon = std::pow(atZero->front(), 1 / power);
  Value spread = matchFunction(
      root, 1, [&](double x) { return std::pow(x + epsilon, power); });
  if (!spread || !std::isfinite(epsilon))
    return {};

  // The deviation may be computed twice, once for the variance.
  if (auto variance = matchVariance(spread);
      variance && linesUp(q.denominator, *variance)) {
    Value input =
        matchOffset<SumPoolOp>(q.numerator, variance->axis, /*isMean=*/true);
    if (input && unpin(input) == variance->input)
      return createNorm(b, input, variance->axis, epsilon, /*isCentred=*/true);
  }
  auto squares = matchMeanSquare(spread);
  if (!squares || squares->input != q.numerator ||
      !linesUp(q.denominator, *squares))
    return {};
  PinOp pin = getPinAfter(q.numerator);
  return createNorm(b, pin ? pin.getResult() : q.numerator, squares->axis,
                    epsilon, /*isCentred=*/false);
}

/// Flax multiplies the inverse root by the norm's gain first.
static Value matchNormWithGain(ImplicitLocOpBuilder &b, const Quotient &q) {
  auto gain = getProducer<AffineOp>(q.denominator);
  if (!gain || q.isDivision || !isConstant(gain.getShift()) ||
      !Range{0, 0}.contains(Range::of(evaluate(gain.getShift()).values)))
    return {};
  Value norm = matchNorm(b, {q.numerator, gain.getInput(), false});
  return norm ? createPointwise<AffineOp>(b, norm, gain.getScale(),
                                          gain.getShift())
              : Value();
}

/// Whether `value` is a matmul's result, but for scaling and layout.
static bool isScores(Value value) {
  return isa_and_present<MatmulOp, LinearOp>(
      skipReshapes<PinOp, AffineOp, TransposeOp>(value).getDefiningOp());
}

Value separateMask(ImplicitLocOpBuilder &b, Operation *op) {
  auto softmax = dyn_cast<SoftmaxOp>(op);
  if (!softmax || softmax.getMask())
    return {};
  Value scores, mask;
  if (auto add = getSoleProducer<AddOp>(softmax.getInput())) {
    scores = add.getLhs();
    mask = add.getRhs();
    if (scores.getType() != softmax.getType() ||
        (isScores(mask) && !isScores(scores)))
      std::swap(scores, mask);
  } else if (auto affine = getSoleProducer<AffineOp>(softmax.getInput());
             affine && isConstant(affine.getScale()) &&
             isConstant(affine.getShift()) &&
             !evaluate(affine.getShift()).isSplat()) {
    HostTensor scale = evaluate(affine.getScale());
    scores = createScaled(b, affine.getInput(), scale);
    mask = affine.getShift();
  }
  if (!scores || scores.getType() != softmax.getType())
    return {};
  return SoftmaxOp::create(b, softmax.getType(), scores, mask);
}

Value recognizeNormalization(ImplicitLocOpBuilder &b, Operation *op) {
  for (const Quotient &quotient : matchQuotients(op))
    if (quotient.numerator.getType() == op->getResult(0).getType())
      for (auto match : {matchSoftmax, matchNorm, matchNormWithGain})
        if (Value result = match(b, quotient))
          return result;
  return {};
}

} // namespace mlir::minmax
