// What each op tells type assignment about itself.

#include "minmax/Dialect/IntegerBuilder.h"
#include "minmax/Interpreter/ConstantRange.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::minmax {

static Range constantRange(Value value) {
  return isConstant(value) ? observeConstant(value).range : Range{};
}

static bool isFiniteConstant(Value value) {
  if (!isConstant(value))
    return false;
  RangeObserver values = observeConstant(value);
  return !values.sawNaN && std::isfinite(values.range.magnitude());
}

static OperandRole getLayerRole(unsigned index) {
  constexpr OperandRole kRoles[] = {OperandRole::Activation,
                                    OperandRole::Weight, OperandRole::Bias};
  return kRoles[index];
}

static OperandRole firstOnly(unsigned index, OperandRole role) {
  return index == 0 ? role : OperandRole::Parameter;
}

OperandRole ConvOp::getOperandRole(unsigned index) {
  return getLayerRole(index);
}
bool ConvOp::isHeavy() { return true; }

OperandRole LinearOp::getOperandRole(unsigned index) {
  return getLayerRole(index);
}
bool LinearOp::isHeavy() { return true; }

OperandRole MatmulOp::getOperandRole(unsigned) {
  return OperandRole::Activation;
}
bool MatmulOp::isHeavy() { return true; }
StringRef MatmulOp::findObstacle(ArrayRef<Range>) {
  if (shapeOf(getLhs()).back() > kMaxByteProducts)
    return "a sum of so many products could overflow 32 bits";
  return {};
}

OperandRole MaxPoolOp::getOperandRole(unsigned) {
  return OperandRole::SharedScale;
}
Range MaxPoolOp::inferRange(ArrayRef<Range> operands) { return operands[0]; }

static double countTaps(SumPoolOp op) {
  double taps = 1;
  for (int64_t size : op.getWindow())
    taps *= static_cast<double>(size);
  return taps;
}
OperandRole SumPoolOp::getOperandRole(unsigned index) {
  return firstOnly(index, OperandRole::Activation);
}
Range SumPoolOp::inferRange(ArrayRef<Range> operands) {
  double taps = countTaps(*this);
  Range factor = getFactor() ? constantRange(getFactor()) : Range{1, 1};
  if (taps == 0 || !factor.isFinite())
    return {};
  return operands[0].withZero() * Range{taps, taps} * factor;
}
StringRef SumPoolOp::findObstacle(ArrayRef<Range>) {
  double taps = countTaps(*this);
  if (taps == 0 || taps * kInt8Codes.span() > INT32_MAX)
    return "its window is dynamic, or so large that its sum could overflow";
  if (getFactor() &&
      (!isFiniteConstant(getFactor()) || constantRange(getFactor()).min < 0))
    return "its factor is not a positive constant";
  return {};
}

/// The integer forms keep a sum over a row in 32 bits.
static StringRef findRowObstacle(Value input) {
  return shapeOf(input).back() > kMaxRowLength
             ? "its rows are too long for 32-bit sums"
             : "";
}

OperandRole SoftmaxOp::getOperandRole(unsigned index) {
  return index == 0 ? OperandRole::Activation : OperandRole::Mask;
}
Range SoftmaxOp::inferRange(ArrayRef<Range>) { return {0, 1}; }
StringRef SoftmaxOp::findObstacle(ArrayRef<Range> operands) {
  // A mask that was written into the scores, not added, would set their scale.
  constexpr double kMasked = -1000, kLopsided = 16;
  if (operands[0].min <
      std::min(kMasked, -kLopsided * std::abs(operands[0].max)))
    return "a mask has stretched the range of its scores";
  return findRowObstacle(getInput());
}

OperandRole NormOp::getOperandRole(unsigned index) {
  return firstOnly(index, OperandRole::Activation);
}
StringRef NormOp::findObstacle(ArrayRef<Range>) {
  if (getType().isDynamicDim(getType().getRank() - 1) ||
      !isFiniteConstant(getScale()) || !isFiniteConstant(getShift()))
    return "its row length, scale or shift is not a finite constant";
  return findRowObstacle(getInput());
}

OperandRole GatherOp::getOperandRole(unsigned index) {
  return firstOnly(index,
                   isHeavy() ? OperandRole::Weight : OperandRole::SharedScale);
}
bool GatherOp::isHeavy() {
  return getAxis() == 0 && typeOf(getInput()).getRank() > 1 &&
         typeOf(getInput()).hasStaticShape() && isFiniteConstant(getInput());
}
Range GatherOp::inferRange(ArrayRef<Range> operands) {
  return isHeavy() ? constantRange(getInput()) : operands[0];
}

OperandRole AffineOp::getOperandRole(unsigned index) {
  return firstOnly(index, OperandRole::Activation);
}
Range AffineOp::inferRange(ArrayRef<Range> operands) {
  if (!findObstacle(operands).empty())
    return {};
  HostTensor scale = evaluate(getScale()), shift = evaluate(getShift());
  auto rangeAt = [&](double input) {
    auto point =
        HostTensor::splat(static_cast<float>(input), scale.shape.size());
    return Range::of((scale * point + shift).values);
  };
  return rangeAt(operands[0].min).join(rangeAt(operands[0].max));
}
StringRef AffineOp::findObstacle(ArrayRef<Range>) {
  if (isFiniteConstant(getScale()) && isFiniteConstant(getShift()))
    return {};
  return "its scale or shift is not a finite constant";
}

OperandRole AddOp::getOperandRole(unsigned) { return OperandRole::Activation; }
Range AddOp::inferRange(ArrayRef<Range> operands) {
  return operands[0] + operands[1];
}
OperandRole SubOp::getOperandRole(unsigned) { return OperandRole::Activation; }
Range SubOp::inferRange(ArrayRef<Range> operands) {
  return operands[0] - operands[1];
}
OperandRole MulOp::getOperandRole(unsigned) { return OperandRole::Activation; }
Range MulOp::inferRange(ArrayRef<Range> operands) {
  return operands[0] * operands[1];
}

OperandRole ClampOp::getOperandRole(unsigned) { return OperandRole::Rescaled; }
Range ClampOp::inferRange(ArrayRef<Range> operands) {
  return operands[0].clampedTo(
      {getMin().convertToDouble(), getMax().convertToDouble()});
}

/// The map's results on every code of a range, unless some are not finite.
static Range tabulate(MapOp op, Range input) {
  if (op.getNumOperands() != 1 || !isF32Tensor(op.getOperand(0)))
    return {};
  Uniform params = Uniform::asymmetric(input, kInt8Codes);
  std::vector<float> points;
  for (int32_t code = params.codes.min; code <= params.codes.max; ++code)
    points.push_back(static_cast<float>(
        std::clamp<double>(params.dequantize(code), input.min, input.max)));
  std::optional<std::vector<float>> results = evaluateMap(op, points);
  if (!results || !HostTensor{{}, *results}.isFinite())
    return {};
  return Range::of(*results);
}
OperandRole MapOp::getOperandRole(unsigned) { return OperandRole::Activation; }
Range MapOp::inferRange(ArrayRef<Range> operands) {
  return tabulate(*this, operands[0]);
}
StringRef MapOp::findObstacle(ArrayRef<Range> operands) {
  // The grid always holds zero, so a pole there would be in the table.
  if (tabulate(*this, operands[0].withZero()).isEmpty())
    return "it is not a finite function of one tensor";
  return {};
}

OperandRole TransposeOp::getOperandRole(unsigned) {
  return OperandRole::SharedScale;
}
Range TransposeOp::inferRange(ArrayRef<Range> operands) { return operands[0]; }

OperandRole PadOp::getOperandRole(unsigned) { return OperandRole::SharedScale; }
Range PadOp::inferRange(ArrayRef<Range> operands) {
  double value = getValue().convertToDouble();
  return operands[0].join({value, value});
}
StringRef PadOp::findObstacle(ArrayRef<Range>) {
  return getValue().isFinite() ? "" : "it pads with a value that is not finite";
}

static Range joinAll(ArrayRef<Range> ranges) {
  Range all;
  for (Range range : ranges)
    all = all.join(range);
  return all;
}

static StringRef findWipedOut(ArrayRef<Range> operands) {
  constexpr double kLeastShare = 1.0 / 16;
  double whole = joinAll(operands).withZero().width();
  for (Range range : operands)
    if (double own = range.withZero().width();
        own > 0 && own < whole * kLeastShare)
      return "one scale for all its operands would wipe one of them out";
  return {};
}

namespace {
template <typename Model, typename Op>
struct MovesCodes : QuantizableOpInterface::ExternalModel<Model, Op> {
  IntegerForm getIntegerForm(Operation *) const {
    return &IntegerBuilder::moveCodes;
  }
};

template <typename Op>
struct MovementModel : MovesCodes<MovementModel<Op>, Op> {
  OperandRole getOperandRole(Operation *, unsigned index) const {
    return firstOnly(index, OperandRole::SharedScale);
  }
  Range inferRange(Operation *, ArrayRef<Range> operands) const {
    return operands[0];
  }
};

struct InsertModel : MovesCodes<InsertModel, tensor::InsertSliceOp> {
  OperandRole getOperandRole(Operation *, unsigned index) const {
    return index < 2 ? OperandRole::Rescaled : OperandRole::Parameter;
  }
  Range inferRange(Operation *, ArrayRef<Range> operands) const {
    return joinAll(operands);
  }
  StringRef findObstacle(Operation *, ArrayRef<Range> operands) const {
    return findWipedOut(operands);
  }
};

struct ConcatModel : MovesCodes<ConcatModel, tensor::ConcatOp> {
  OperandRole getOperandRole(Operation *, unsigned) const {
    return OperandRole::Rescaled;
  }
  Range inferRange(Operation *, ArrayRef<Range> operands) const {
    return joinAll(operands);
  }
  StringRef findObstacle(Operation *, ArrayRef<Range> operands) const {
    return findWipedOut(operands);
  }
};
} // namespace

template <typename... Ops>
static void attachMovementModels(MLIRContext &context) {
  (Ops::template attachInterface<MovementModel<Ops>>(context), ...);
}

void attachTensorModels(MLIRContext &context) {
  attachMovementModels<tensor::CastOp, tensor::CollapseShapeOp,
                       tensor::ExpandShapeOp, tensor::ExtractSliceOp,
                       tensor::ReshapeOp>(context);
  tensor::InsertSliceOp::attachInterface<InsertModel>(context);
  tensor::ConcatOp::attachInterface<ConcatModel>(context);
}

} // namespace mlir::minmax
