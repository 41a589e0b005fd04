// Front ends spell softmax and the norms in many ways. By now each function of
// one tensor is a single map, so the maps are told by the values they compute.

#include "Simplify.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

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

static std::optional<Quotient> matchQuotient(Operation *op) {
  if (op->getNumOperands() != 2)
    return std::nullopt;
  Quotient quotient{unpin(op->getOperand(0)), op->getOperand(1),
                    isa<MapOp>(op)};
  if (auto map = dyn_cast<MapOp>(op)) {
    Block &body = map.getBody().front();
    auto divide = body.back().getOperand(0).getDefiningOp<arith::DivFOp>();
    if (!divide || !llvm::equal(divide->getOperands(), body.getArguments()))
      return std::nullopt;
  } else if (!isa<MulOp>(op)) {
    return std::nullopt;
  } else if (quotient.numerator.getType() != op->getResult(0).getType()) {
    quotient = {unpin(op->getOperand(1)), op->getOperand(0), false};
  }
  return quotient;
}

/// Looks through reshapes, which here can only drop and restore unit axes.
template <typename Op>
static std::optional<AxisReduction> matchReduction(Value value,
                                                   bool isMean = false) {
  Value source = value;
  while (getProducer<tensor::ExpandShapeOp>(source) ||
         getProducer<tensor::CollapseShapeOp>(source))
    source = unpin(source).getDefiningOp()->getOperand(0);
  Op pool = getProducer<Op>(source);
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
  auto sum = total ? matchReduction<SumPoolOp>(total) : std::nullopt;
  if (!sum || sum->input != q.numerator || !linesUp(q.denominator, *sum))
    return {};
  Value shifted =
      matchFunction(q.numerator, -1, [](double x) { return std::exp(x); });
  Value input = matchOffset<MaxPoolOp>(shifted, sum->axis, /*isMean=*/false);
  return input ? createSoftmax(b, input, sum->axis) : Value();
}

static Value matchNorm(ImplicitLocOpBuilder &b, const Quotient &q) {
  Value root = q.denominator;
  while (auto expand = getProducer<tensor::ExpandShapeOp>(root))
    root = expand.getSrc();
  auto map = getProducer<MapOp>(root);
  auto atZero =
      map && map.getNumOperands() == 1 ? evaluateMap(map, 0.0f) : std::nullopt;
  if (!atZero)
    return {};
  double power = q.isDivision ? 0.5 : -0.5,
         epsilon = std::pow(atZero->front(), 1 / power);
  Value variance = matchFunction(
      root, 1, [&](double x) { return std::pow(x + epsilon, power); });
  auto mean = variance ? matchReduction<SumPoolOp>(variance, /*isMean=*/true)
                       : std::nullopt;
  if (!mean || !std::isfinite(epsilon) ||
      mean->axis + 1 != typeOf(mean->input).getRank() ||
      !linesUp(q.denominator, *mean))
    return {};

  Value squared =
      matchFunction(mean->input, {-1, 1}, [](double x) { return x * x; });
  // The deviation may be computed twice, once for the variance.
  Value input =
      matchOffset<SumPoolOp>(q.numerator, mean->axis, /*isMean=*/true);
  Value twin = matchOffset<SumPoolOp>(squared, mean->axis, /*isMean=*/true);
  bool isCentred = input && twin && unpin(input) == unpin(twin);
  if (!isCentred && squared != q.numerator)
    return {};
  if (!isCentred)
    input = getPinAfter(q.numerator) ? getPinAfter(q.numerator).getResult()
                                     : q.numerator;
  size_t rank = shapeOf(input).size();
  Value scale = createConstant(b, HostTensor::splat(1, rank));
  Value shift = createConstant(b, HostTensor::splat(0, rank));
  return NormOp::create(b, input.getType(), input, scale, shift,
                        APFloat(static_cast<float>(epsilon)), isCentred);
}

/// Whether `value` is a matmul's result, but for scaling and layout.
static bool isScores(Value value) {
  while (isa_and_present<PinOp, AffineOp, TransposeOp, tensor::ExpandShapeOp,
                         tensor::CollapseShapeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return isa_and_present<MatmulOp, LinearOp>(value.getDefiningOp());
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
    scores = createAffine(b, affine.getInput(), scale,
                          HostTensor::splat(0, scale.shape.size()));
    mask = affine.getShift();
  }
  if (!scores || scores.getType() != softmax.getType())
    return {};
  return SoftmaxOp::create(b, softmax.getType(), scores, mask);
}

Value recognizeNormalization(ImplicitLocOpBuilder &b, Operation *op) {
  std::optional<Quotient> quotient = matchQuotient(op);
  if (!quotient || quotient->numerator.getType() != op->getResult(0).getType())
    return {};
  if (Value softmax = matchSoftmax(b, *quotient))
    return softmax;
  return matchNorm(b, *quotient);
}

} // namespace mlir::minmax
