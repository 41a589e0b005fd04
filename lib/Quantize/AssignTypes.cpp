#include "Normalizations.h"
#include "QuantTypes.h"
#include "Selection.h"
#include "Signatures.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Evaluator.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Numerics/Weights.h"
#include "minmax/Passes.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_ASSIGNTYPESPASS
#include "minmax/Passes.h.inc"

namespace {

/// The grid of each tensor. Tensors that must share one are joined first, so no
/// result depends on the order of visits.
class Grids {
public:
  Grids(ArrayRef<QuantizableOpInterface> ops, const Ranges &ranges) {
    for (QuantizableOpInterface op : ops) {
      Value result = op->getResult(0);
      classes.insert(result);
      for (OpOperand *operand : getActivations(op)) {
        classes.insert(operand->get());
        if (sharesGrid(op, *operand, ranges))
          classes.unionSets(operand->get(), result);
      }
    }
    for (const auto *member : classes) {
      Range &range = joined[classes.getLeaderValue(member->getData())];
      range = range.join(ranges.lookup(member->getData()));
    }
  }

  Uniform lookup(Value value) const {
    return Uniform::asymmetric(joined.at(classes.getLeaderValue(value)),
                               kInt8Codes);
  }

private:
  static bool sharesGrid(QuantizableOpInterface op, OpOperand &operand,
                         const Ranges &ranges) {
    OperandRole role = op.getOperandRole(operand.getOperandNumber());
    if (role != OperandRole::Rescaled)
      return role == OperandRole::SharedScale;
    return operand.get().hasOneUse() &&
           ranges.lookup(op->getResult(0))
               .contains(ranges.lookup(operand.get()));
  }

  llvm::EquivalenceClasses<Value> classes;
  DenseMap<Value, Range> joined;
};

/// Builds the quantized twin of each selected op beside the float one.
class TypeAssigner {
public:
  TypeAssigner(const Ranges &ranges, const Grids &grids,
               const Selection &selection)
      : ranges(ranges), grids(grids), selection(selection) {}

  void quantize(QuantizableOpInterface op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value result = op->getResult(0);
    SmallVector<Value> operands(op->getOperands());
    for (OpOperand *operand : getActivations(op)) {
      unsigned index = operand->getOperandNumber();
      Value value = operand->get();
      OperandRole role = op.getOperandRole(index);
      if (role == OperandRole::Mask) {
        Uniform grid = getMaskGrid(value, op->getOperand(0));
        operands[index] = getQuantized(b, value, grid, grid);
      } else {
        operands[index] = getQuantized(
            b, value, grids.lookup(value),
            grids.lookup(role == OperandRole::Activation ? value : result));
      }
    }
    quantizeLayer(b, op, operands);

    Operation *twin = b.clone(*op);
    twin->setOperands(operands);
    // Rounding to 8 bits on the way to float ops would be a loss for nothing.
    Type element = op.isHeavy() && selection.feedsOnlyFloatOps(op)
                       ? getSumType(twin)
                       : getQuantType(b.getContext(), grids.lookup(result));
    twin->getResult(0).setType(typeOf(result).clone(element));
    quantized[result] = twin->getResult(0);

    Value real = quant::DequantizeCastOp::create(b, result.getType(),
                                                 twin->getResult(0));
    result.replaceUsesWithIf(real, [&](OpOperand &use) {
      return !selection.contains(use.getOwner()) ||
             !isActivation(cast<QuantizableOpInterface>(use.getOwner())
                               .getOperandRole(use.getOperandNumber()));
    });
  }

private:
  Uniform getMaskGrid(Value mask, Value scores) const {
    Range range = ranges.lookup(mask);
    range.min = std::max(range.min,
                         range.max - ranges.lookup(scores).withZero().width() -
                             kSilencingGap);
    return Uniform::asymmetric(range, kInt8Codes);
  }

  static Value quantizeConstant(ImplicitLocOpBuilder &b, Value value,
                                Uniform grid) {
    HostTensor reals = evaluate(value);
    if (!reals.isSplat())
      reals = std::move(reals).broadcastTo(shapeOf(value));
    std::vector<int8_t> codes;
    codes.reserve(reals.values.size());
    for (float real : reals.values)
      codes.push_back(static_cast<int8_t>(grid.quantize(real)));
    return fromCodes(b, createConstant(b, shapeOf(value), codes),
                     getQuantType(b.getContext(), grid));
  }

  /// `value` on the grid `wanted`. If it is a float, it is first put on `own`,
  /// once for all its users.
  Value getQuantized(ImplicitLocOpBuilder &b, Value value, Uniform own,
                     Uniform wanted) {
    if (isConstant(value) && typeOf(value).hasStaticShape())
      return quantizeConstant(b, value, wanted);
    auto typeOn = [&](Uniform grid) {
      return typeOf(value).clone(getQuantType(b.getContext(), grid));
    };
    Value result = quantized.lookup(value);
    if (!result) {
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

  /// Each user gets its own copy: the scales depend on the user's input.
  static void quantizeLayer(ImplicitLocOpBuilder &b, QuantizableOpInterface op,
                            MutableArrayRef<Value> operands) {
    auto find = [&](OperandRole role) -> Value * {
      for (auto [index, operand] : llvm::enumerate(operands))
        if (op.getOperandRole(index) == role)
          return &operand;
      return nullptr;
    };
    Value *weight = find(OperandRole::Weight), *bias = find(OperandRole::Bias);
    if (!weight)
      return;
    Value *input = find(OperandRole::Activation);
    HostTensor offsets = bias ? evaluate(*bias) : HostTensor::splat(0, 1);
    QuantizedWeights layer = quantizeWeights(
        evaluate(*weight).broadcastTo(shapeOf(*weight)).values,
        std::move(offsets).broadcastTo(shapeOf(*weight).front()).values,
        input ? getGrid(*input) : Uniform{1, 0, {0, 0}}, kSymmetricInt8Codes);
    *weight = fromCodes(b, createConstant(b, shapeOf(*weight), layer.weights),
                        getPerAxisType(b.getContext(), layer.weightScales, 0,
                                       kSymmetricInt8Codes));
    if (bias)
      *bias = fromCodes(
          b, createConstant(b, shapeOf(*bias), layer.bias),
          getPerAxisType(b.getContext(), layer.biasScales, 0, kInt32Codes));
  }

  /// The type of the 32-bit sums of a quantized heavy op.
  static Type getSumType(Operation *op) {
    if (auto gather = dyn_cast<GatherOp>(op))
      return getQuantType(op->getContext(), getEmbeddingUnit(gather.getInput()),
                          0, kInt32Codes);
    if (auto matmul = dyn_cast<MatmulOp>(op))
      return getQuantType(op->getContext(),
                          double{getGrid(matmul.getLhs()).scale} *
                              getGrid(matmul.getRhs()).scale,
                          0, kInt32Codes);
    return getPerAxisType(op->getContext(),
                          getChannelScales(op->getOperands().back()),
                          typeOf(op->getResult(0)).getRank() - 1, kInt32Codes);
  }

  const Ranges &ranges;
  const Grids &grids;
  const Selection &selection;
  DenseMap<Value, Value> quantized;
  DenseMap<std::pair<Value, Type>, Value> casts;
};

struct AssignTypes : impl::AssignTypesPassBase<AssignTypes> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Ranges ranges = Ranges::takePins(module);
    SmallVector<QuantizableOpInterface> ops = collectCandidates(module);
    ranges.infer(ops);
    Selection selection(ops, ranges, integerNorms);
    if (failed(selection.report(module, strict)))
      return signalPassFailure();

    llvm::erase_if(ops, [&](Operation *op) { return !selection.contains(op); });
    Grids grids(ops, ranges);
    TypeAssigner assigner(ranges, grids, selection);
    for (QuantizableOpInterface op : ops)
      assigner.quantize(op);
    if (quantizedIo)
      quantizeSignatures(module, ranges);
    eraseDeadOps(module);
  }
};

} // namespace
} // namespace mlir::minmax
