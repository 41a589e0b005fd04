#include "RaiseTosa.h"

#include "minmax/Dialect/Evaluator.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_RAISETOSAPASS
#include "minmax/Passes.h.inc"

using B = ImplicitLocOpBuilder;

std::optional<float> getUniformValue(Value value) {
  if (!isConstant(value))
    return std::nullopt;
  HostTensor constant = evaluate(value);
  if (!llvm::all_equal(constant.values))
    return std::nullopt;
  return constant.values.front();
}

Value createReshape(B &b, Value value, ArrayRef<int64_t> shape) {
  RankedTensorType from = typeOf(value), to = from.clone(shape);
  if (from == to)
    return value;
  if (auto groups = getReassociationIndicesForReshape(from, to)) {
    if (from.getRank() > to.getRank())
      return tensor::CollapseShapeOp::create(b, to, value, *groups);
    return tensor::ExpandShapeOp::create(b, to, value, *groups);
  }
  int64_t count =
      from.hasStaticShape() ? from.getNumElements() : ShapedType::kDynamic;
  return createReshape(b, createReshape(b, value, count), shape);
}

static Value raiseReshape(B &b, tosa::ReshapeOp op) {
  size_t dynamic = typeOf(op).getNumDynamicDims();
  if (dynamic > 1 || typeOf(op.getInput1()).getNumDynamicDims() != dynamic)
    return {};
  return createReshape(b, op.getInput1(), shapeOf(op));
}

static std::optional<Shape> readShape(Value value) {
  Shape shape;
  if (!tosa::getConstShapeValues(value.getDefiningOp(), shape))
    return std::nullopt;
  return shape;
}

static Value raisePad(B &b, tosa::PadOp op) {
  std::optional<Shape> amounts = readShape(op.getPadding());
  std::optional<float> value = getUniformValue(op.getPadConst());
  if (!amounts || !value || *llvm::min_element(*amounts) < 0)
    return {};
  Shape low, high;
  for (auto [index, amount] : llvm::enumerate(*amounts))
    (index % 2 == 0 ? low : high).push_back(amount);
  return PadOp::create(b, op.getType(), op.getInput1(), low, high,
                       APFloat(*value));
}

static Value raiseSlice(B &b, tosa::SliceOp op) {
  std::optional<Shape> starts = readShape(op.getStart());
  std::optional<Shape> counts = readShape(op.getSize());
  if (!starts || !counts)
    return {};
  SmallVector<OpFoldResult> sizes;
  for (auto [axis, start, count] : llvm::enumerate(*starts, *counts)) {
    // A size of -1 runs to the end of the axis.
    if (start < 0 || (count < 0 && start != 0))
      return {};
    sizes.push_back(count < 0
                        ? tensor::getMixedSize(b, b.getLoc(), op.getInput1(),
                                               static_cast<int64_t>(axis))
                        : b.getIndexAttr(count));
  }
  return tensor::ExtractSliceOp::create(
      b, op.getInput1(), getAsIndexOpFoldResult(b.getContext(), *starts), sizes,
      SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(1)));
}

static Value raiseTile(B &b, tosa::TileOp op) {
  Value input = op.getInput1();
  if (!isConstant(input) || !typeOf(op).hasStaticShape())
    return {};
  for (auto [own, tiled] : llvm::zip_equal(shapeOf(input), shapeOf(op)))
    if (own != 1 && own != tiled)
      return {};
  // As an expression, so that its users can tell which axes only repeat.
  Value ones =
      arith::ConstantOp::create(b, DenseElementsAttr::get(typeOf(op), 1.0f));
  Value zero = createConstant(b, HostTensor::splat(0, shapeOf(op).size()));
  return createPointwise<AffineOp>(b, input, ones, zero);
}

static Value raiseTosaOp(B &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::ConstOp constant) -> Value {
        return arith::ConstantOp::materialize(b, constant.getValues(),
                                              constant.getType(), b.getLoc());
      })
      .Case<tosa::CastOp, tosa::IdentityOp>([&](auto) {
        return isF32Tensor(op->getOperand(0)) ? op->getOperand(0) : Value();
      })
      .Case([&](tosa::TransposeOp transpose) {
        return createTranspose(
            b, transpose.getInput1(),
            llvm::to_vector_of<int64_t>(transpose.getPerms()));
      })
      .Case([&](tosa::ConcatOp concat) {
        return tensor::ConcatOp::create(b, concat.getAxis(),
                                        concat.getInput1());
      })
      .Case([&](tosa::ReshapeOp reshape) { return raiseReshape(b, reshape); })
      .Case([&](tosa::PadOp pad) { return raisePad(b, pad); })
      .Case([&](tosa::SliceOp slice) { return raiseSlice(b, slice); })
      .Case([&](tosa::TileOp tile) { return raiseTile(b, tile); })
      .Default([&](auto) {
        Value raised = raiseTosaWindow(b, op);
        return raised ? raised : raiseTosaElementwise(b, op);
      });
}

static bool isTosa(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect());
}

static bool isEmptyOrUnranked(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor &&
         (!tensor.hasRank() || llvm::is_contained(tensor.getShape(), 0));
}

/// Minmax ops propagate NaN, which is TOSA's default too.
static bool ignoresNaN(Operation *op) {
  auto mode = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  return mode && mode.getValue() == tosa::NanPropagationMode::IGNORE;
}

static Value raise(B &b, Operation *op) {
  Value result = op->getResult(0);
  if (isa<PinOp>(op) && isConstant(result))
    return op->getOperand(0);
  if (!isTosa(op) || !isF32Tensor(result) || typeOf(result).getEncoding() ||
      llvm::any_of(op->getOperandTypes(), isEmptyOrUnranked) ||
      hasQuantizedType(op) || ignoresNaN(op))
    return {};
  Value raised = raiseTosaOp(b, op);
  if (!raised ||
      !tensor::CastOp::areCastCompatible(raised.getType(), result.getType()))
    return {};
  return b.createOrFold<tensor::CastOp>(result.getType(), raised);
}

/// TOSA has no f64, but torch-mlir computes a layer norm's variance in it.
static OpPassManager buildNarrowing() {
  OpPassManager pm(ModuleOp::getOperationName());
  pm.nest("func.func")
      .addPass(
          tosa::createTosaNarrowF64ToF32Pass({/*aggressiveRewrite=*/true}));
  return pm;
}

namespace {
struct RaiseTosa : impl::RaiseTosaPassBase<RaiseTosa> {
  void getDependentDialects(DialectRegistry &registry) const override {
    RaiseTosaPassBase::getDependentDialects(registry);
    buildNarrowing().getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    bool hasTosa = false, hasDoubles = false;
    module.walk([&](Operation *op) {
      hasTosa |= isTosa(op);
      hasDoubles |= isa<tosa::CastOp>(op) &&
                    getElementTypeOrSelf(op->getResult(0)).isF64();
    });
    if (!hasTosa)
      return;
    if (OpPassManager pm = buildNarrowing();
        hasDoubles && failed(runPipeline(pm, module)))
      return signalPassFailure();
    rewriteInOrder(module, raise);
  }
};
} // namespace

} // namespace mlir::minmax
