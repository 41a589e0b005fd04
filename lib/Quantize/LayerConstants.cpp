#include "LayerConstants.h"

#include "minmax/Dialect/Distributions.h"
#include "minmax/Interpreter/Evaluator.h"

namespace mlir::minmax {

std::optional<LayerConstants>
LayerConstants::quantize(QuantizableOpInterface op, const Scheme &scheme) {
  LayerConstants layer;
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    OperandRole role = op.getOperandRole(index);
    if (role == OperandRole::Weight) {
      layer.weightIndex = index;
      layer.reals = evaluate(operand).broadcastTo(shapeOf(operand));
    } else if (role == OperandRole::Bias) {
      layer.biasIndex = index;
      layer.bias = evaluate(operand).broadcastTo(shapeOf(operand)).values;
    }
  }
  if (layer.reals.values.empty())
    return std::nullopt;
  WeightScheme rounding = scheme.weights;
  rounding.isBalanced &= isa<ConvOp>(op);
  layer.weights = quantizeWeights(layer.reals, rounding);
  // A gather from a table with one scale would pass for mere data movement.
  layer.mayShareScale =
      scheme.weights.granularity == Granularity::Tensor && !isa<GatherOp>(op);
  if (std::optional<Channels> channels = getInputChannels(op);
      scheme.correctsBias && channels && !channels->means.empty())
    correctBias(layer.bias, channels->means, layer.reals, layer.weights);
  return layer;
}

} // namespace mlir::minmax
