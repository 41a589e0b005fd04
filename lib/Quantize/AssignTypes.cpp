#include "FloatToFloat.h"
#include "ForeignOps.h"
#include "LayerConstants.h"
#include "Normalizations.h"
#include "QuantTypes.h"
#include "Selection.h"
#include "Signatures.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_ASSIGNTYPESPASS
#include "minmax/Passes.h.inc"

namespace {

/// Builds the quantized twin of each selected op beside the float one.
class TypeAssigner {
public:
  TypeAssigner(const Parameters &parameters, const Selection &selection)
      : parameters(parameters), selection(selection) {}

  void quantize(QuantizableOpInterface op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value result = op->getResult(0);
    SmallVector<Value> operands(op->getOperands());
    for (OpOperand *operand : getActivations(op)) {
      unsigned index = operand->getOperandNumber();
      Value value = operand->get();
      OperandRole role = op.getOperandRole(index);
      if (role == OperandRole::Mask) {
        Type type = parameters.getMaskType(value, op->getOperand(0));
        operands[index] = getQuantized(b, value, type, type);
      } else if (op->hasAttr(kEvensChannelsAttrName)) {
        Type type = parameters.getChannelScaleInputType(cast<AffineOp>(*op));
        operands[index] = getQuantized(b, value, type, type);
      } else if (isa<AddOp>(op) && sums.contains(value)) {
        operands[index] = sums.at(value);
      } else {
        operands[index] =
            getQuantized(b, value, parameters.getActivationType(value),
                         parameters.getActivationType(
                             role == OperandRole::Activation ? value : result));
      }
    }
    SmallVector<double> units = quantizeLayer(b, op, operands);

    Operation *twin = b.clone(*op);
    twin->setOperands(operands);
    // Rounding to 8 bits on the way to float ops would be a loss for nothing.
    // A foreign op is spared the second kind of result.
    bool keepsSums =
        op.isHeavy() && !isForeign(op) &&
        (op->hasAttr(kKeepSumsAttrName) || selection.feedsOnlyFloatOps(op));
    twin->getResult(0).setType(
        typeOf(result).clone(keepsSums ? getSumType(twin, units)
                                       : parameters.getActivationType(result)));
    (keepsSums ? sums : quantized)[result] = twin->getResult(0);

    Value real = quant::DequantizeCastOp::create(b, result.getType(),
                                                 twin->getResult(0));
    reals[result] = real;
    result.replaceUsesWithIf(real, [&](OpOperand &use) {
      return !selection.contains(use.getOwner()) ||
             !isActivation(cast<QuantizableOpInterface>(use.getOwner())
                               .getOperandRole(use.getOperandNumber()));
    });
  }

private:
  static Value quantizeConstant(ImplicitLocOpBuilder &b, Value value,
                                Uniform params) {
    HostTensor reals = evaluate(value);
    if (!reals.isSplat())
      reals = std::move(reals).broadcastTo(shapeOf(value));
    std::vector<int8_t> codes;
    codes.reserve(reals.values.size());
    for (float real : reals.values)
      codes.push_back(static_cast<int8_t>(params.quantize(real)));
    return createCodes(
        b, typeOf(value).clone(getQuantType(b.getContext(), params)), codes, 8);
  }

  /// `value` with the type `wanted`. If it is a float, it is first cast to
  /// `own`, once for all its users.
  Value getQuantized(ImplicitLocOpBuilder &b, Value value, Type own,
                     Type wanted) {
    if (std::vector<Uniform> all = listParams(wanted);
        isConstant(value) && typeOf(value).hasStaticShape() &&
        all.size() == 1 && all.front().codes.bits() == 8)
      return quantizeConstant(b, value, all.front());
    auto typeOn = [&](Type element) { return typeOf(value).clone(element); };
    Value result = quantized.lookup(value);
    if (!result) {
      value = reals.lookup_or(value, value);
      Value &cast = casts[{value, typeOn(own)}];
      if (!cast) {
        ImplicitLocOpBuilder early(value.getLoc(), b.getContext());
        early.setInsertionPointAfterValue(value);
        cast = quant::QuantizeCastOp::create(early, typeOn(own), value);
      }
      result = cast;
    }
    return result.getType() == typeOn(wanted)
               ? result
               : RequantizeOp::create(b, typeOn(wanted), result);
  }

  /// For each channel, if an integer add takes the sums of `layer`.
  std::vector<float> getAddendSteps(Operation *layer) const {
    std::vector<float> steps;
    if (!layer->hasAttr(kKeepSumsAttrName))
      return steps;
    for (OpOperand &use : layer->getUses())
      if (isa<AddOp>(use.getOwner()) && selection.contains(use.getOwner()))
        for (Uniform params : listParams(parameters.getActivationType(
                 use.getOwner()->getOperand(1 - use.getOperandNumber()))))
          steps.push_back(params.scale);
    if (steps.size() == 1)
      steps.resize(shapeOf(layer->getResult(0)).back(), float{steps.front()});
    return steps;
  }

  /// Each user gets its own copy: the scales depend on the user's input.
  /// Returns the step of its sums, for each channel or for all.
  SmallVector<double> quantizeLayer(ImplicitLocOpBuilder &b,
                                    QuantizableOpInterface op,
                                    MutableArrayRef<Value> operands) const {
    std::optional<LayerConstants> layer = parameters.quantizeConstants(op);
    if (!layer)
      return {};
    SmallVector<double> units{getEmbeddingUnit(layer->weights.scales)};
    std::vector<int32_t> bias;
    if (layer->biasIndex) {
      Uniform input =
          getParams(operands[getActivations(op).front()->getOperandNumber()]);
      bias = quantizeBias(layer->bias, input, layer->reals, layer->weights,
                          getAddendSteps(op));
      units = llvm::map_to_vector(layer->weights.scales, [&](double scale) {
        return scale * input.scale;
      });
    }
    operands[layer->weightIndex] =
        createWeight(b, layer->weights, layer->mayShareScale);
    if (layer->biasIndex) {
      Value codes = createConstant(b, layer->weights.rows(), bias);
      operands[*layer->biasIndex] = quant::StorageCastOp::create(
          b,
          typeOf(codes).clone(
              getPerAxisType(b.getContext(), units, 0, kInt32Codes)),
          codes);
    }
    return units;
  }

  /// The type of the 32-bit sums of a quantized contraction.
  static Type getSumType(Operation *op, ArrayRef<double> units) {
    if (isa<GatherOp>(op))
      return getQuantType(op->getContext(), units.front(), 0, kInt32Codes);
    if (auto matmul = dyn_cast<MatmulOp>(op))
      return getQuantType(op->getContext(),
                          double{getParams(matmul.getLhs()).scale} *
                              getParams(matmul.getRhs()).scale,
                          0, kInt32Codes);
    return getPerAxisType(op->getContext(), units,
                          typeOf(op->getResult(0)).getRank() - 1, kInt32Codes);
  }

  const Parameters &parameters;
  const Selection &selection;
  /// For the result of each float op: its twin's codes or sums, and their
  /// floats.
  DenseMap<Value, Value> quantized, sums, reals;
  DenseMap<std::pair<Value, Type>, Value> casts;
};

struct AssignTypes : impl::AssignTypesPassBase<AssignTypes> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Scheme common = getScheme(module);
    if (quantizedIo &&
        (!common.isIntegerToInteger() || common.activations.bits != 8)) {
      emitError(module.getLoc())
          << "cannot use quantized-io: it needs static 8-bit activations with "
             "one scale each, and integer weights without groups";
      return signalPassFailure();
    }
    Ranges ranges = Ranges::takePins(module);
    SmallVector<QuantizableOpInterface> ops = collectCandidates(module);
    ranges.infer(ops);
    Selection selection(ops, ranges, integerNorms);
    if ((quantizedIo && failed(checkResultsAreAlike(module, ranges))) ||
        failed(selection.report(module, strict, explain)))
      return signalPassFailure();
    if (explain)
      selection.explain(module);

    llvm::erase_if(ops, [&](Operation *op) { return !selection.contains(op); });
    std::unique_ptr<Parameters> parameters = fitMinMaxParameters(ops, ranges);
    quantizeOperands(selection.getFloatToFloat(), *parameters);
    TypeAssigner assigner(*parameters, selection);
    for (QuantizableOpInterface op : ops)
      assigner.quantize(op);
    if (quantizedIo)
      quantizeSignatures(module, *parameters, common.activations);
    module.walk([](Operation *op) {
      op->removeDiscardableAttr(kSchemeAttrName);
      op->removeDiscardableAttr(kMeasuredAttrName);
      op->removeDiscardableAttr(kKeepFloatAttrName);
      if (isa<ConvOp, LinearOp, MatmulOp, GatherOp, AffineOp>(op))
        for (StringRef name :
             {kInputChannelsAttrName, kSensitivityKey, kKeepSumsAttrName,
              kEvensChannelsAttrName, kReadsFloatAttrName})
          op->removeDiscardableAttr(name);
    });
    eraseDeadOps(module);
  }
};

} // namespace
} // namespace mlir::minmax
