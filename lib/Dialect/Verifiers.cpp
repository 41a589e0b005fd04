#include "ElementTypes.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Dialect/StoredCodes.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Numerics/Uniform.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::minmax {

using E = Element;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static LogicalResult verifyShape(Operation *op, StringRef name, Value value,
                                 ArrayRef<int64_t> expected) {
  if (succeeded(verifyCompatibleShape(shapeOf(value), expected)))
    return success();
  return op->emitOpError("expected the ")
         << name << " to be " << typeOf(value).clone(expected) << ", but got "
         << value.getType();
}

static LogicalResult verifyRank(Operation *op, StringRef name, Value value,
                                size_t expected) {
  if (shapeOf(value).size() == expected)
    return success();
  return op->emitOpError("expected the ")
         << name << " to have rank " << expected << ", but got "
         << value.getType();
}

static LogicalResult verifyEntries(Operation *op, ArrayRef<StringRef> names,
                                   size_t count, int64_t least) {
  constexpr int64_t kMost = int64_t{1} << 31;
  for (StringRef name : names) {
    ArrayRef<int64_t> values = op->getAttrOfType<DenseI64ArrayAttr>(name);
    if (values.size() != count || llvm::any_of(values, [&](int64_t value) {
          return value < least || value > kMost;
        }))
      return op->emitOpError("expected '")
             << name << "' to have " << count << " entries from " << least
             << " to 2^31, but got [" << values << "]";
  }
  return success();
}

static LogicalResult verifyBroadcastsToResult(Operation *op, Value operand) {
  Shape expected(shapeOf(op->getResult(0)));
  if (failed(verifyRank(op, "operand", operand, expected.size())))
    return failure();
  for (auto [size, own] : llvm::zip_equal(expected, shapeOf(operand)))
    size = own == 1 ? 1 : size;
  return verifyShape(op, "operand", operand, expected);
}

LogicalResult verifyBroadcast(Operation *op) {
  if (op->getNumOperands() == 0)
    return op->emitOpError("expected at least one operand");
  for (Value operand : op->getOperands())
    if (failed(verifyBroadcastsToResult(op, operand)))
      return failure();
  return verifyShape(op, "result", op->getResult(0),
                     getBroadcastShape(op->getOperands()));
}

/// Checks the first `axes` axes of the result against the op's window.
static LogicalResult verifyWindow(Operation *op, size_t entries, size_t axes) {
  if (failed(verifyEntries(op, {"strides", "dilations"}, entries, 1)) ||
      failed(verifyEntries(op, {"low", "high"}, entries, 0)))
    return failure();
  Window window = getWindow(op);
  for (size_t axis = 0; axis < axes; ++axis) {
    int64_t most =
        window[axis].countPositions(shapeOf(op->getOperand(0))[axis]);
    int64_t size = shapeOf(op->getResult(0))[axis];
    // As in linalg, the windows need not reach the end of the input.
    if (ShapedType::isStatic(most) &&
        (ShapedType::isDynamic(size) || size > most ||
         (window[axis].isTrivial() && size != most)))
      return op->emitOpError("expected axis ")
             << axis << " of the result to have size " << most << ", but got "
             << op->getResult(0).getType();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// What a convolution and a linear layer have in common.
static LogicalResult verifyLayer(Operation *op, size_t weightRank) {
  Value weight = op->getOperand(1), result = op->getResult(0);
  size_t rank = shapeOf(op->getOperand(0)).size();
  E scales = classify(weight.getType()) == E::Q8 ? E::Q8 : E::Q8Channels;
  if ((!isFloatToFloat(op, 2) &&
       failed(
           verifyElements(op, {{E::F32, E::F32, E::F32, E::F32},
                               {E::Q8, scales, E::Q32Channels, E::Q8},
                               {E::Q8, scales, E::Q32Channels, E::Q32Channels},
                               {E::I8, E::I8, E::I32, E::I32}}))) ||
      failed(verifyRank(op, "weight", weight, weightRank)) ||
      failed(verifyRank(op, "result", result, rank)))
    return failure();
  if (!typeOf(weight).hasStaticShape() || typeOf(weight).getNumElements() == 0)
    return op->emitOpError("expected a weight of static, non-empty shape");
  int64_t channels = shapeOf(weight).front();
  if (rank == 0 || shapeOf(result).back() != channels)
    return op->emitOpError("expected the result's last axis to have size ")
           << channels << ", but got " << result.getType();
  if (auto type = dyn_cast<quant::UniformQuantizedPerAxisType>(
          getElementTypeOrSelf(weight));
      type && (type.getQuantizedDimension() != 0 ||
               static_cast<int64_t>(type.getScales().size()) != channels))
    return op->emitOpError("expected ")
           << channels << " weight scales, along axis 0";
  return verifyShape(op, "bias", op->getOperand(2), channels);
}

LogicalResult ConvOp::verify() {
  if (failed(verifyRank(*this, "input", getInput(), 4)) ||
      failed(verifyLayer(*this, 4)) || failed(verifyWindow(*this, 2, 3)))
    return failure();
  int64_t channels = shapeOf(getInput())[3];
  ArrayRef<int64_t> weight = shapeOf(getWeight());
  if (channels <= 0 || channels % weight[3] != 0 ||
      weight[0] % getGroupCount(*this) != 0)
    return emitOpError("expected the channels of ")
           << getInput().getType() << " and " << getWeight().getType()
           << " to divide into equal groups";
  return success();
}

LogicalResult LinearOp::verify() {
  if (failed(verifyLayer(*this, 2)))
    return failure();
  Shape input(getType().getShape());
  input.back() = shapeOf(getWeight())[1];
  return verifyShape(*this, "input", getInput(), input);
}

LogicalResult MatmulOp::verify() {
  size_t rank = std::max<size_t>(getType().getRank(), 2);
  if ((!isFloatToFloat(*this, 2) &&
       failed(verifyElements(*this, {{E::F32, E::F32, E::F32},
                                     {E::Q8, E::Q8, E::Q8},
                                     {E::Q8, E::Q8, E::Q32},
                                     {E::I8, E::I8, E::I32}}))) ||
      failed(verifyRank(*this, "result", getResult(), rank)) ||
      failed(verifyRank(*this, "lhs", getLhs(), rank)))
    return failure();
  Shape lhs(getType().getShape()), rhs = lhs;
  lhs[rank - 1] = rhs[rank - 2] = shapeOf(getLhs()).back();
  return success(succeeded(verifyShape(*this, "lhs", getLhs(), lhs)) &&
                 succeeded(verifyShape(*this, "rhs", getRhs(), rhs)));
}

static LogicalResult verifyPool(Operation *op) {
  size_t rank = shapeOf(op->getOperand(0)).size();
  return success(succeeded(verifyRank(op, "result", op->getResult(0), rank)) &&
                 succeeded(verifyEntries(op, {"window"}, rank, 0)) &&
                 succeeded(verifyWindow(op, rank, rank)));
}

LogicalResult MaxPoolOp::verify() {
  return success(succeeded(verifyPool(*this)) &&
                 succeeded(verifyElements(*this, {{E::F32, E::F32},
                                                  {E::Q8, E::Q8},
                                                  {E::I8, E::I8},
                                                  {E::I32, E::I32}})));
}

LogicalResult SumPoolOp::verify() {
  if (getFactor() && failed(verifyBroadcastsToResult(*this, getFactor())))
    return failure();
  return success(succeeded(verifyPool(*this)) &&
                 succeeded(verifyElements(*this, {{E::F32, E::F32},
                                                  {E::F32, E::F32, E::F32},
                                                  {E::Q8, E::Q8},
                                                  {E::Q8, E::F32, E::Q8},
                                                  {E::I8, E::I32},
                                                  {E::I32, E::I32}})));
}

static LogicalResult verifyNormalization(Operation *op) {
  Value input = op->getOperand(0);
  if (shapeOf(input).empty() || shapeOf(input) != shapeOf(op->getResult(0)))
    return op->emitOpError(
        "expected an input of rank 1 or more, with the shape of the result");
  return verifyBroadcast(op);
}

LogicalResult SoftmaxOp::verify() {
  return success(succeeded(verifyNormalization(*this)) &&
                 succeeded(verifyElements(*this, {{E::F32, E::F32},
                                                  {E::F32, E::F32, E::F32},
                                                  {E::Q8, E::Q8},
                                                  {E::Q8, E::Q8, E::Q8}})));
}

LogicalResult NormOp::verify() {
  if (!getEpsilon().isFinite() || getEpsilon().isNegative())
    return emitOpError("expected a finite epsilon >= 0");
  return success(
      succeeded(verifyNormalization(*this)) &&
      succeeded(verifyElements(*this, {{E::F32, E::F32, E::F32, E::F32},
                                       {E::Q8, E::F32, E::F32, E::Q8}})));
}

LogicalResult GatherOp::verify() {
  if (getAxis() >= shapeOf(getInput()).size())
    return emitOpError("expected an axis of ")
           << getInput().getType() << ", but got " << getAxis();
  if (auto rows = dyn_cast<quant::UniformQuantizedPerAxisType>(
          getElementTypeOrSelf(getInput()));
      rows &&
      (getAxis() != 0 || rows.getQuantizedDimension() != 0 ||
       static_cast<int64_t>(rows.getScales().size()) != shapeOf(getInput())[0]))
    return emitOpError("expected one scale per row, and axis 0");
  if (classify(getInput().getType()) == E::Q8 &&
      getElementTypeOrSelf(getInput()) != getType().getElementType())
    return emitOpError("expected the result to have the scale of the input");
  bool givesFloats = isQuantized(getInput().getType()) && isF32Tensor(*this);
  return success(
      (givesFloats ||
       succeeded(verifyElements(*this, {{E::F32, E::I32, E::F32},
                                        {E::Q8, E::I32, E::Q8},
                                        {E::Q8Channels, E::I32, E::Q8},
                                        {E::Q8Channels, E::I32, E::Q32},
                                        {E::I8, E::I32, E::I8},
                                        {E::I32, E::I32, E::I32}}))) &&
      succeeded(verifyShape(
          *this, "result", getResult(),
          getGatherShape(getInput(), getIndices(), getAxisAttr().getInt()))));
}

LogicalResult AffineOp::verify() {
  return verifyElements(*this, {{E::F32, E::F32, E::F32, E::F32},
                                {E::F32, E::F32, E::F32, E::F32, E::F32},
                                {E::Q8, E::F32, E::F32, E::Q8},
                                {E::Q8, E::F32, E::F32, E::F32, E::Q8},
                                {E::I8, E::I32, E::I32, E::I32}});
}

static LogicalResult verifyBinary(Operation *op) {
  return verifyElements(op, {{E::F32, E::F32, E::F32},
                             {E::Q8, E::Q8, E::Q8},
                             {E::I32, E::I32, E::I32}});
}
LogicalResult AddOp::verify() {
  // The sums of a layer, which are then rounded only once.
  for (unsigned index : {0, 1}) {
    Value sums = getOperand(index);
    if (classify(sums.getType()) != E::Q32Channels ||
        !scalesLastAxis(sums.getType()) ||
        !isa_and_present<ConvOp, LinearOp>(sums.getDefiningOp()) ||
        shapeOf(sums) != getType().getShape())
      continue;
    return index == 0 ? verifyElements(*this, {{E::Q32Channels, E::Q8, E::Q8}})
                      : verifyElements(*this, {{E::Q8, E::Q32Channels, E::Q8}});
  }
  return verifyBinary(*this);
}
LogicalResult SubOp::verify() { return verifyBinary(*this); }
LogicalResult MulOp::verify() { return verifyBinary(*this); }

LogicalResult ClampOp::verify() {
  if (!(getMin() <= getMax()))
    return emitOpError("expected min <= max, but got ")
           << getMinAttr() << " and " << getMaxAttr();
  return verifyMovedElements(*this);
}

LogicalResult MapOp::verify() {
  Block &body = getBody().front();
  if (!llvm::equal(body.getArgumentTypes(),
                   llvm::map_range(getOperandTypes(), getBodyType)))
    return emitOpError("expected the body to take one element per input");
  if (body.empty() || !isa<YieldOp>(body.back()) ||
      !llvm::equal(body.back().getOperandTypes(),
                   ArrayRef(getBodyType(getType()))))
    return emitOpError("expected the body to end in a minmax.yield of ")
           << getBodyType(getType());
  for (Operation &op : body.without_terminator())
    if (!isScalarOp(&op))
      return op.emitOpError("cannot stand in a minmax.map; expected a scalar "
                            "op of the arith or math dialect");
  if (!hasQuantizedType(*this))
    return success();
  return verifyElements(*this, {{E::Q8, E::Q8}});
}

LogicalResult RequantizeOp::verify() {
  return verifyElements(*this, {{E::Q8, E::Q8}});
}

LogicalResult PinOp::verify() {
  if (!getMinAttr() && !getMaxAttr())
    return success();
  if (!getMinAttr() || !getMaxAttr() || !getRange(*this).isFinite())
    return emitOpError("expected finite min <= max, or neither");
  return success();
}

LogicalResult RoundOp::verify() {
  std::optional<Format> format = minmax::getFormat(getFormat(), false);
  int64_t rank = getType().getRank();
  if (!format || rank == 0 || getInput().getType() != getType())
    return emitOpError(
        "expected a format of 2 to 16 bits, and an input of rank "
        "1 or more with the type of the result");
  if (getScale()) {
    if (!format->isFloat8() || getAxes() || getGroupSize())
      return emitOpError("expected a scale only for an 8-bit float, and "
                         "without axes or groups");
    Shape perChannel(rank, 1);
    if (shapeOf(getScale()) != ArrayRef<int64_t>(perChannel))
      perChannel.back() = shapeOf(*this).back();
    return verifyShape(*this, "scale", getScale(), perChannel);
  }
  ArrayRef<int64_t> axes = getAxes().value_or(ArrayRef<int64_t>(rank));
  if (!getAxes() || !llvm::is_sorted(axes, std::less_equal<>()) ||
      (!axes.empty() && (axes.front() < 0 || axes.back() >= rank)))
    return emitOpError("expected a scale, or rising axes of the input");
  if (getGroupSize() &&
      (axes != ArrayRef<int64_t>(rank - 1) || getType().isDynamicDim(rank - 1)))
    return emitOpError("expected groups only along a static last axis");
  return success();
}

LogicalResult UnpackOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(*this);
  size_t rank = shapeOf(getBytes()).size();
  auto type = dyn_cast<quant::QuantizedType>(getType().getElementType());
  if (!llvm::is_contained({2U, 4U, 8U}, getBits()) ||
      (type && type.getStorageTypeIntegralWidth() > getBits()))
    return emitOpError(
        "expected 2, 4 or 8 bits, enough for the result's codes");
  if (rank == 0 || shape.size() < rank ||
      llvm::any_of(shape.drop_front(rank - 1),
                   [](int64_t size) { return size <= 0; }))
    return emitOpError("expected each row of bytes to give a static shape");
  Shape expected(shape.take_front(rank));
  expected.back() = getPacking(*this).rowBytes();
  return verifyShape(*this, "bytes", getBytes(), expected);
}

LogicalResult DecodeOp::verify() {
  Shape shape(shapeOf(*this));
  if (failed(verifyShape(*this, "codes", getCodes(), shape)) ||
      failed(verifyRank(*this, "scale", getScale(), shape.size())))
    return failure();
  if (shape.empty() || shape.back() <= 0)
    return emitOpError("expected a static last axis");
  for (auto [size, own] :
       llvm::zip(MutableArrayRef(shape).drop_back(), shapeOf(getScale())))
    size = own == 1 ? 1 : size;
  shape.back() = llvm::divideCeilSigned(shape.back(),
                                        static_cast<int64_t>(getGroupSize()));
  return success(
      succeeded(verifyShape(*this, "scale", getScale(), shape)) &&
      succeeded(verifyShape(*this, "zero point", getZeroPoint(), shape)));
}

LogicalResult GroupedLinearOp::verify() {
  ArrayRef<int64_t> weight = shapeOf(getWeight()),
                    groups = shapeOf(getWeightScale());
  Shape shape(shapeOf(getInput()));
  if (weight.size() != 2 || groups.size() != 2 || weight[0] <= 0 ||
      weight[1] <= 0 || groups[0] != weight[0] || groups[1] <= 0 ||
      weight[1] % groups[1] != 0 || shapeOf(getWeightZeroPoint()) != groups ||
      shape.empty() || shape.back() != weight[1])
    return emitOpError("expected an input (..., K), a weight (N, K) and its "
                       "parameters (N, G), where G divides K");
  if (getFloat8() && !isF32Tensor(getInput()))
    return emitOpError("expected an f32 input for weights of 8-bit floats");
  for (Value parameter : {Value(getInputScale()), Value(getInputZeroPoint())}) {
    ArrayRef<int64_t> own = shapeOf(parameter);
    Shape expected = shape;
    if (!own.empty() &&
        llvm::all_of(own.drop_back(), [](int64_t size) { return size == 1; }))
      expected.assign(shape.size(), 1);
    expected.back() = !own.empty() && own.back() == 1 ? 1 : groups[1];
    if (failed(verifyShape(*this, "input's parameters", parameter, expected)))
      return failure();
  }
  shape.back() = weight[0];
  return verifyShape(*this, "result", getResult(), shape);
}

LogicalResult TransposeOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  if (getPermutation().size() != input.size() ||
      !isPermutationVector(getPermutation()))
    return emitOpError("expected a permutation of ")
           << input.size() << " axes, but got [" << getPermutation() << "]";
  return success(
      (getType().getElementType().isInteger(32) ||
       succeeded(verifyMovedElements(*this))) &&
      succeeded(verifyShape(*this, "result", getResult(),
                            applyPermutation(input, getPermutation()))));
}

LogicalResult PadOp::verify() {
  Shape shape(shapeOf(getInput()));
  if (failed(verifyMovedElements(*this)) ||
      failed(verifyEntries(*this, {"low", "high"}, shape.size(), 0)))
    return failure();
  for (auto [size, low, high] : llvm::zip_equal(shape, getLow(), getHigh()))
    size += ShapedType::isDynamic(size) ? 0 : low + high;
  return verifyShape(*this, "result", getResult(), shape);
}

LogicalResult KernelOp::verifyRegions() {
  auto end = dyn_cast<ReturnOp>(getBody()->getTerminator());
  if (end && end.getOperandTypes() == getResultTypes())
    return success();
  return emitOpError("expected the body to return ") << getResultTypes();
}

} // namespace mlir::minmax
