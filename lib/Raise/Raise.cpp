#include "Raise.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_RAISEPASS
#include "minmax/Passes.h.inc"

Value addInit(ImplicitLocOpBuilder &b, Value sum, Value init) {
  if (!isConstant(init))
    return createPointwise<AddOp>(b, sum, init);
  HostTensor shift = evaluate(init);
  if (llvm::all_of(shift.values, [](float value) { return value == 0; }))
    return sum;
  return createAffine(b, sum, HostTensor::splat(1, shift.shape.size()), shift);
}

bool needsCropping(OpOperand &input, int64_t axis, const Access &window,
                   const Coverage &coverage) {
  if (!window.slides())
    return false;
  Shape loopSizes =
      cast<linalg::LinalgOp>(input.getOwner()).getStaticLoopRanges();
  bool isDynamic = typeOf(input.get()).isDynamicDim(axis);
  if (isDynamic != (window.parallel != kNoLoop &&
                    ShapedType::isDynamic(loopSizes[window.parallel])))
    return true;
  bool isTrivial = window.stride == 1 && (window.reduction == kNoLoop ||
                                          loopSizes[window.reduction] == 1);
  return (isDynamic || isTrivial) && !coverage.takesAllWindows(input, axis);
}

Value createPad(ImplicitLocOpBuilder &b, Value input, ArrayRef<int64_t> low,
                ArrayRef<int64_t> high, float value, ArrayRef<int64_t> shape) {
  Shape known(shapeOf(input));
  for (auto [size, padded, before, after] :
       llvm::zip_equal(known, shape, low, high))
    if (ShapedType::isDynamic(size) && padded >= before + after)
      size = padded - before - after;
  input = b.createOrFold<tensor::CastOp>(typeOf(input).clone(known), input);
  return PadOp::create(b,
                       tensor::PadOp::inferResultType(typeOf(input), low, high),
                       input, low, high, APFloat(value));
}

static Value raisePad(ImplicitLocOpBuilder &b, tensor::PadOp op) {
  Value padding = op.getConstantPaddingValue();
  std::optional<float> value = padding ? evaluateScalar(padding) : std::nullopt;
  auto isNegative = [](int64_t amount) { return amount < 0; };
  // Dynamic amounts are stored as a negative marker.
  if (!value || llvm::any_of(op.getStaticLow(), isNegative) ||
      llvm::any_of(op.getStaticHigh(), isNegative))
    return {};
  return createPad(b, op.getSource(), op.getStaticLow(), op.getStaticHigh(),
                   *value, shapeOf(op));
}

static Value raiseLinalg(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                         const Coverage &coverage) {
  bool onlyFirstResultIsUsed = llvm::all_of(
      op->getResults().drop_front(), [](Value v) { return v.use_empty(); });
  if (!op.hasPureTensorSemantics() || !onlyFirstResultIsUsed ||
      llvm::is_contained(op.getStaticLoopRanges(), 0))
    return {};
  std::optional<Operand> output = describeOperand(op, *op.getDpsInitOperand(0));
  if (!output || output->slides())
    return {};
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray()))
    if (output->uses(static_cast<int64_t>(loop)) !=
        (iterator == utils::IteratorType::parallel))
      return {};

  if (Value gathered = raiseGather(b, op, *output, coverage))
    return gathered;
  if (!isMemoryEffectFree(op))
    return {};
  if (Value product = raiseContraction(b, op, *output, coverage))
    return product;
  if (op.isAllParallelLoops())
    return raiseElementwise(b, op, *output);
  return raiseReduction(b, op, *output, coverage);
}

static Value raise(ImplicitLocOpBuilder &b, Operation *op,
                   const Coverage &coverage) {
  Value result = op->getResult(0);
  if (!isF32Tensor(result) || typeOf(result).getEncoding())
    return {};
  if (isConstant(result))
    return isa<PinOp>(op) ? op->getOperand(0) : Value();
  Value raised;
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    raised = raisePad(b, pad);
  else if (isa<tensor::ReshapeOp>(op) && isReshape(op) &&
           !llvm::is_contained(shapeOf(result), 0))
    raised = createReshape(b, op->getOperand(0), shapeOf(result));
  else if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
           softmax && isF32Tensor(softmax.getInput()))
    raised = createSoftmax(b, softmax.getInput(),
                           softmax.getDimensionAttr().getInt());
  else if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    raised = raiseLinalg(b, structured, coverage);
  if (!raised)
    return {};
  // The gather gets checks of its own. These would keep the op alive.
  op->walk([](cf::AssertOp check) { check.erase(); });
  return b.createOrFold<tensor::CastOp>(result.getType(), raised);
}

namespace {
struct Raise : impl::RaisePassBase<Raise> {
  void runOnOperation() override {
    Coverage coverage(getOperation());
    rewriteInOrder(getOperation(), [&](ImplicitLocOpBuilder &b, Operation *op) {
      return raise(b, op, coverage);
    });
    resolveSizes(getOperation());
    eraseDeadOps(getOperation());
  }
};
} // namespace

} // namespace mlir::minmax
