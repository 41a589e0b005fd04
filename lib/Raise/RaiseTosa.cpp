#include "RaiseTosa.h"
#include "Raise.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Dialect/TosaTypes.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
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

static std::optional<Shape> readShape(Value value) {
  Shape shape;
  if (!tosa::getConstShapeValues(value.getDefiningOp(), shape))
    return std::nullopt;
  return shape;
}

static Value raisePad(B &b, tosa::PadOp op) {
  std::optional<Shape> amounts = readShape(op.getPadding());
  std::optional<float> value = getUniformValue(op.getPadConst());
  if (!amounts || !value)
    return {};
  Shape low, high;
  for (auto [index, amount] : llvm::enumerate(*amounts))
    (index % 2 == 0 ? low : high).push_back(amount);
  if (*llvm::min_element(*amounts) >= 0)
    return createPad(b, op.getInput1(), low, high, *value, shapeOf(op));
  // torch-mlir crops so, which `minmax-check-sizes` turns into a slice.
  return tensor::PadOp::create(b, Type(), op.getInput1(),
                               getAsIndexOpFoldResult(b.getContext(), low),
                               getAsIndexOpFoldResult(b.getContext(), high),
                               emitConstant(b, b.getF32Type(), *value));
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

static Value raiseGather(B &b, tosa::GatherOp op) {
  if (shapeOf(op.getValues()).front() != 1 ||
      shapeOf(op.getIndices()).front() != 1)
    return {};
  Value table = dropUnitAxes(b, op.getValues(), {true, false, false});
  return createGather(b, table, op.getIndices(), 0);
}

static Value raiseResize(B &b, tosa::ResizeOp op) {
  std::optional<Shape> scale = readShape(op.getScale());
  std::optional<Shape> offset = readShape(op.getOffset());
  if (!scale || !offset || op.getMode() != tosa::ResizeMode::NEAREST_NEIGHBOR)
    return {};
  Value image = op.getInput();
  for (int64_t axis : {1, 2}) {
    int64_t length = shapeOf(image)[axis], count = shapeOf(op)[axis];
    if (ShapedType::isDynamic(length) || ShapedType::isDynamic(count))
      return {};
    int64_t parts = (*scale)[2 * axis - 2], step = (*scale)[2 * axis - 1];
    std::vector<int32_t> sources;
    for (int64_t index = 0; index < count; ++index) {
      // Positions count in `parts` of a pixel, and a half rounds up.
      int64_t position = index * step + (*offset)[axis - 1];
      sources.push_back(static_cast<int32_t>(std::clamp<int64_t>(
          (2 * position + parts) / (2 * parts), 0, length - 1)));
    }
    image = createGather(b, image, createConstant(b, count, sources), axis);
  }
  return image;
}

static Value raiseTosaOp(B &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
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
      .Case([&](tosa::ReshapeOp reshape) {
        return createReshape(b, reshape.getInput1(), shapeOf(reshape));
      })
      .Case([&](tosa::PadOp pad) { return raisePad(b, pad); })
      .Case([&](tosa::SliceOp slice) { return raiseSlice(b, slice); })
      .Case([&](tosa::TileOp tile) { return raiseTile(b, tile); })
      .Case([&](tosa::GatherOp gather) { return raiseGather(b, gather); })
      .Case([&](tosa::ResizeOp resize) { return raiseResize(b, resize); })
      .Default([&](auto) {
        Value raised = raiseTosaWindow(b, op);
        return raised ? raised : raiseTosaElementwise(b, op);
      });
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

/// `value`, with f32 in place of other floats. Null for true f64 data, which
/// keeps its precision; torch-mlir's f64 variances only come from casts.
static Value castToF32(B &b, Value value) {
  Type element = getElementTypeOrSelf(value);
  if (!isa<FloatType>(element) || element.isF32())
    return value;
  if (Value source = getCastSource(value); source && isF32Tensor(source))
    return source;
  if (isa<Float16Type, BFloat16Type>(element))
    return castFloats(b, value, b.getF32Type());
  auto splat = dyn_cast_if_present<FloatAttr>(getSplatValue(value));
  return splat ? createConstant(
                     b, shapeOf(value),
                     std::vector{static_cast<float>(splat.getValueAsDouble())})
               : Value();
}

static Value raiseInF32(B &b, Operation *op) {
  Value result = op->getResult(0);
  if (isa<PinOp>(op) && isConstant(result))
    return op->getOperand(0);
  // A pin brings casts of its own, which undo those made here.
  if (Value narrow = isF32Tensor(result) ? getCastSource(result) : Value())
    if (Value source = getCastSource(narrow); source && isF32Tensor(source))
      return source;

  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (!isTosa(op) || !type || type.getEncoding() || op->getNumRegions() != 0 ||
      !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
          type.getElementType()) ||
      llvm::any_of(op->getOperandTypes(), isEmptyOrUnranked) ||
      hasQuantizedType(op) || ignoresNaN(op) || !isMemoryEffectFree(op))
    return {};
  if (auto constant = dyn_cast<tosa::ConstOp>(op))
    return arith::ConstantOp::materialize(b, constant.getValues(), type,
                                          b.getLoc());

  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(castToF32(b, operand)))
      return {};
  RankedTensorType wide = type.clone(b.getF32Type());
  Value raised = raiseTosaOp(b, clone(b, op, wide, operands));
  if (!raised || !tensor::CastOp::areCastCompatible(raised.getType(), wide))
    return {};
  return castFloats(b, b.createOrFold<tensor::CastOp>(wide, raised),
                    type.getElementType());
}

namespace {
struct RaiseTosa : impl::RaiseTosaPassBase<RaiseTosa> {
  void runOnOperation() override {
    if (!containsOp(getOperation(), isTosa))
      return;
    inferTosaTypes(getOperation());
    rewriteInOrder(getOperation(), raiseInF32);
  }
};
} // namespace

} // namespace mlir::minmax
