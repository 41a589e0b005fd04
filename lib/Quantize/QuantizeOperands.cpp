#include "FloatToFloat.h"
#include "LayerConstants.h"
#include "QuantTypes.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Interpreter/Evaluator.h"

namespace mlir::minmax {

using B = ImplicitLocOpBuilder;

static Value roundStatically(B &b, Value input, ArrayRef<Uniform> allParams,
                             Format format) {
  int64_t last = typeOf(input).getRank() - 1;
  std::vector<float> scales;
  Shape zeroPoints;
  for (Uniform params : allParams) {
    scales.push_back(params.scale);
    zeroPoints.push_back(params.zeroPoint);
  }
  if (format.isFloat8()) {
    Shape shape(last + 1, 1);
    shape.back() = static_cast<int64_t>(allParams.size());
    return RoundOp::create(b, input, createConstant(b, shape, scales),
                           getFormatType(b.getContext(), format));
  }
  Type element =
      allParams.size() == 1
          ? getQuantType(b.getContext(), allParams.front())
          : getPerAxisType(b.getContext(), llvm::to_vector_of<double>(scales),
                           last, format.getCodes(), zeroPoints);
  return quant::QuantizeCastOp::create(b, typeOf(input).clone(element), input);
}

/// The axes that one range spans. A token is whatever one output sums over, or
/// for a convolution, a whole sample.
static Shape chooseAxes(OpOperand &operand, Granularity granularity) {
  Operation *op = operand.getOwner();
  Shape all = llvm::to_vector(llvm::seq(typeOf(operand.get()).getRank()));
  if (granularity == Granularity::Tensor ||
      (granularity == Granularity::Channel && isa<MatmulOp>(op)))
    return all;
  if (granularity == Granularity::Channel)
    return Shape(all.begin(), all.end() - 1);
  if (isa<ConvOp>(op))
    return Shape(all.begin() + 1, all.end());
  return {all.back() - operand.getOperandNumber()};
}

static Value roundDynamically(B &b, OpOperand &operand, const Scheme &scheme) {
  Value input = operand.get();
  if (scheme.clips())
    input = createClamp(b, input, static_cast<float>(scheme.clip.min),
                        static_cast<float>(scheme.clip.max));
  auto round = RoundOp::create(
      b, input, Value(), getFormatType(b.getContext(), scheme.activations));
  round.setSymmetric(scheme.activations.isSymmetric);
  round.setAxes(ArrayRef<int64_t>(chooseAxes(operand, scheme.granularity)));
  if (scheme.granularity == Granularity::Group &&
      isa<LinearOp>(operand.getOwner()) &&
      shapeOf(input).back() > scheme.weights.groupSize)
    round.setGroupSize(scheme.weights.groupSize);
  return round;
}

/// Whether two values are made in the same way from the same activation.
static bool areAlike(Value lhs, Value rhs) {
  Operation *left = lhs.getDefiningOp(), *right = rhs.getDefiningOp();
  if (lhs == rhs || !left || !right)
    return lhs == rhs;
  return isa<RoundOp, quant::QuantizeCastOp, ClampOp, arith::ConstantOp>(
             left) &&
         OperationEquivalence::isEquivalentTo(
             left, right,
             [](Value a, Value b) { return success(areAlike(a, b)); }, nullptr,
             OperationEquivalence::IgnoreLocations);
}

void quantizeOperands(ArrayRef<QuantizableOpInterface> ops,
                      const Parameters &parameters) {
  // Queries, keys and values share one rounding of their input.
  DenseMap<Value, Value> latest;
  for (QuantizableOpInterface op : ops) {
    Scheme scheme = getScheme(op);
    B b(op.getLoc(), op);
    if (auto layer = parameters.quantizeConstants(op)) {
      op->setOperand(layer->weightIndex,
                     createWeight(b, layer->weights, layer->mayShareScale));
      if (layer->biasIndex)
        op->setOperand(*layer->biasIndex,
                       createConstant(b, layer->weights.rows(), layer->bias));
    }
    if (!scheme.roundsActivations() || isa<GatherOp>(op))
      continue;
    for (OpOperand *operand : getActivations(op)) {
      Value input = operand->get();
      b.setInsertionPointAfterValue(input);
      Value rounded =
          scheme.isDynamic
              ? roundDynamically(b, *operand, scheme)
              : roundStatically(b, input, parameters.getOperandParams(*operand),
                                scheme.activations);
      Value &shared = latest[input];
      if (!shared || !areAlike(shared, rounded))
        shared = rounded;
      operand->set(shared);
    }
  }
}

} // namespace mlir::minmax
