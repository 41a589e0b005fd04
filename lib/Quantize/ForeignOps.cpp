#include "ForeignOps.h"

#include "Accumulators.h"
#include "Ranges.h"

#include "minmax/Dialect/IntegerBuilder.h"

namespace mlir::minmax {

static SmallVector<Value> getOperandsAs(QuantizableOpInterface op,
                                        OperandRole role) {
  SmallVector<Value> operands;
  for (auto [index, operand] : llvm::enumerate(op->getOperands()))
    if (op.getOperandRole(index) == role)
      operands.push_back(operand);
  return operands;
}

static bool hasRolesOfLayer(QuantizableOpInterface op) {
  SmallVector<Value> weights = getOperandsAs(op, OperandRole::Weight),
                     biases = getOperandsAs(op, OperandRole::Bias);
  if (weights.empty())
    return biases.empty();
  if (weights.size() > 1 || biases.size() > 1 ||
      shapeOf(weights.front()).size() < 2 ||
      !typeOf(weights.front()).hasStaticShape())
    return false;
  return biases.empty() ||
         (getActivations(op).size() == 1 &&
          shapeOf(biases.front()) == shapeOf(weights.front()).take_front());
}

StringRef findForeignObstacle(QuantizableOpInterface op, const Scheme &scheme) {
  if (!isForeign(op))
    return {};
  if (!op.getIntegerForm())
    return "it has no integer form";
  if (!scheme.isIntegerToInteger())
    return "its integer form needs static activations of 8 bits or fewer with "
           "one scale each, and integer weights without groups";
  if (!wouldOpBeTriviallyDead(op))
    return "it may have side effects";
  for (auto [index, operand] : llvm::enumerate(op->getOperands()))
    if (op.getOperandRole(index) != OperandRole::Parameter &&
        !isF32Tensor(operand))
      return "an operand that is no parameter is not a ranked tensor of f32";
  if (!hasRolesOfLayer(op))
    return "it may have one weight of two static axes or more, and beside one "
           "activation, a bias for each row";
  return {};
}

namespace {
class FormBuilder final : public IntegerBuilder {
public:
  explicit FormBuilder(QuantizableOpInterface op)
      : IntegerBuilder(op.getLoc(), op), op(op), result(op->getResult(0)) {}

  Value getCodes(Value operand) override { return toCodes(*this, operand); }

  Uniform getGrid(Value value) const override {
    return minmax::getParams(value);
  }

  std::vector<Uniform> getRowGrids(Value weight) const override {
    std::vector<Uniform> allParams =
        listParams(typeOf(weight).getElementType());
    allParams.resize(shapeOf(weight).front(), Uniform(allParams.front()));
    return allParams;
  }

  Value rescale(Value sums, ArrayRef<double> units) override {
    auto count = static_cast<int64_t>(units.size());
    auto isUsable = [](double unit) { return unit >= 0 && unit < HUGE_VAL; };
    if (!llvm::all_of(units, isUsable) ||
        (count != 1 && shapeOf(sums).take_back() != ArrayRef(count)))
      return {};
    Accumulators scaled(sums, 0);
    scaled.units = units;
    if (count != 1)
      scaled.unitShape.back() = count;
    return minmax::rescale(*this, scaled, result);
  }

  Value moveCodes() override {
    for (OpOperand *operand : getActivations(op))
      if (getElementTypeOrSelf(operand->get()) != getElementTypeOrSelf(result))
        return {};
    return cloneOnCodes(*this, op, op->getOperands(), getI8Type())
        ->getResult(0);
  }

private:
  QuantizableOpInterface op;
  Value result;
};
} // namespace

/// Whether the types are such as `assign-types` writes. Others can be parsed.
static bool hasAssignedTypes(QuantizableOpInterface op) {
  auto hasParamsPerRow = [](Value weight) {
    std::optional<QuantizedWeights> weights =
        isa<RankedTensorType>(weight.getType()) && isQuantized(weight.getType())
            ? getWeightParameters(weight)
            : std::nullopt;
    return weights && weights->groups() == 1 && weights->format.bits <= 8;
  };
  return isPerTensorByte(op->getResult(0)) &&
         llvm::all_of(getActivations(op),
                      [](OpOperand *operand) {
                        return isPerTensorByte(operand->get());
                      }) &&
         llvm::all_of(getOperandsAs(op, OperandRole::Weight), hasParamsPerRow);
}

Value buildIntegerForm(QuantizableOpInterface op) {
  IntegerForm form = op.getIntegerForm();
  if (!form || !hasAssignedTypes(op))
    return {};
  FormBuilder builder(op);
  Value codes = form(builder);
  return codes && codes.getType() == getCodesType(op->getResult(0)) ? codes
                                                                    : Value();
}

} // namespace mlir::minmax
