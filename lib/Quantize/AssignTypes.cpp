#include "QuantTypes.h"
#include "Selection.h"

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
  TypeAssigner(const Grids &grids, const Selection &selection)
      : grids(grids), selection(selection) {}

  void quantize(QuantizableOpInterface op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value result = op->getResult(0);
    SmallVector<Value> operands(op->getOperands());
    for (OpOperand *operand : getActivations(op)) {
      unsigned index = operand->getOperandNumber();
      bool hasOwnGrid = op.getOperandRole(index) == OperandRole::Activation;
      operands[index] =
          getQuantized(b, operand->get(),
                       grids.lookup(hasOwnGrid ? operand->get() : result));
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
  Value getQuantized(ImplicitLocOpBuilder &b, Value value, Uniform grid) {
    Type element = getQuantType(b.getContext(), grid);
    if (isConstant(value) && typeOf(value).hasStaticShape()) {
      std::vector<int8_t> codes;
      for (float real : evaluate(value).broadcastTo(shapeOf(value)).values)
        codes.push_back(static_cast<int8_t>(grid.quantize(real)));
      return fromCodes(b, createConstant(b, shapeOf(value), codes), element);
    }
    Value &own = quantized[value];
    if (!own) {
      ImplicitLocOpBuilder early(value.getLoc(), b.getContext());
      early.setInsertionPointAfterValue(value);
      own = quant::QuantizeCastOp::create(
          early,
          typeOf(value).clone(
              getQuantType(b.getContext(), grids.lookup(value))),
          value);
    }
    if (getElementTypeOrSelf(own) == element)
      return own;
    return RequantizeOp::create(b, typeOf(own).clone(element), own);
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
    if (!weight || !bias)
      return;
    QuantizedWeights layer = quantizeWeights(
        evaluate(*weight).broadcastTo(shapeOf(*weight)).values,
        evaluate(*bias).broadcastTo(shapeOf(*bias)).values,
        getGrid(*find(OperandRole::Activation)), kSymmetricInt8Codes);
    *weight = fromCodes(b, createConstant(b, shapeOf(*weight), layer.weights),
                        getPerAxisType(b.getContext(), layer.weightScales, 0,
                                       kSymmetricInt8Codes));
    *bias = fromCodes(
        b, createConstant(b, shapeOf(*bias), layer.bias),
        getPerAxisType(b.getContext(), layer.biasScales, 0, kInt32Codes));
  }

  /// The type of the 32-bit sums of a quantized heavy op.
  static Type getSumType(Operation *op) {
    if (auto matmul = dyn_cast<MatmulOp>(op))
      return getQuantType(op->getContext(),
                          double{getGrid(matmul.getLhs()).scale} *
                              getGrid(matmul.getRhs()).scale,
                          0, kInt32Codes);
    return getPerAxisType(op->getContext(),
                          getChannelScales(op->getOperands().back()),
                          typeOf(op->getResult(0)).getRank() - 1, kInt32Codes);
  }

  const Grids &grids;
  const Selection &selection;
  DenseMap<Value, Value> quantized;
};

struct AssignTypes : impl::AssignTypesPassBase<AssignTypes> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Ranges ranges = Ranges::takePins(module);
    SmallVector<QuantizableOpInterface> ops = collectCandidates(module);
    ranges.infer(ops);
    Selection selection(ops, ranges);
    if (failed(selection.report(module, strict)))
      return signalPassFailure();

    llvm::erase_if(ops, [&](Operation *op) { return !selection.contains(op); });
    Grids grids(ops, ranges);
    TypeAssigner assigner(grids, selection);
    for (QuantizableOpInterface op : ops)
      assigner.quantize(op);
    eraseDeadOps(module);
  }
};

} // namespace
} // namespace mlir::minmax
