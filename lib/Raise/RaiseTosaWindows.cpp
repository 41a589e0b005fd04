#include "RaiseTosa.h"

#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {

using B = ImplicitLocOpBuilder;

/// The window of a 2-D op on NHWC. `pads` is top, bottom, left, right.
static Window getImageWindow(ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides,
                             ArrayRef<int64_t> dilations,
                             ArrayRef<int64_t> pads) {
  Window window(4);
  for (size_t i : {0, 1})
    window[i + 1] = {sizes[i], strides[i], dilations[i], pads[2 * i],
                     pads[2 * i + 1]};
  return window;
}

static Shape getPooledShape(Value input, ArrayRef<WindowAxis> window) {
  Shape shape;
  for (auto [axis, length] : llvm::zip_equal(window, shapeOf(input)))
    shape.push_back(axis.countPositions(length));
  return shape;
}

//===----------------------------------------------------------------------===//
// Sums of products
//===----------------------------------------------------------------------===//

/// `weight` is (F, KH, KW, C / groups). A TOSA bias may be a single number.
static Value createConv(B &b, Value input, Value weight, Value bias,
                        ArrayRef<WindowAxis> window, Shape shape) {
  shape.back() = shapeOf(weight).front();
  if (shapeOf(bias).front() != shape.back()) {
    if (!isConstant(bias))
      return {};
    bias = createConstant(b, evaluate(bias).broadcastTo(shape.back()));
  }
  return createWindowOp<ConvOp>(b, shape, {input, weight, bias}, window);
}

template <typename Op>
static Value raiseConv(B &b, Op op, Value weight) {
  Window window = getImageWindow(shapeOf(weight).slice(1, 2), op.getStride(),
                                 op.getDilation(), op.getPad());
  return createConv(b, op.getInput(), weight, op.getBias(), window,
                    getPooledShape(op.getInput(), window));
}

static Value raiseDepthwise(B &b, tosa::DepthwiseConv2DOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getWeight());
  Value filters = createTranspose(b, op.getWeight(), {2, 3, 0, 1});
  return raiseConv(
      b, op,
      createReshape(b, filters, {shape[2] * shape[3], shape[0], shape[1], 1}));
}

/// Follows each row and each column with zeros, up to the strides.
static Value spreadImage(B &b, Value image, ArrayRef<int64_t> strides) {
  if (strides[0] == 1 && strides[1] == 1)
    return image;
  ArrayRef<int64_t> s = shapeOf(image);
  Value cells =
      insertUnitAxes(b, image, {false, false, true, false, true, false});
  cells = PadOp::create(
      b, typeOf(image).clone({s[0], s[1], strides[0], s[2], strides[1], s[3]}),
      cells, Shape(6), Shape{0, 0, strides[0] - 1, 0, strides[1] - 1, 0},
      APFloat(0.0f));
  return createReshape(b, cells,
                       {s[0], s[1] * strides[0], s[2] * strides[1], s[3]});
}

/// A plain convolution of the spread input with the mirrored weight.
static Value raiseTransposedConv(B &b, tosa::TransposeConv2DOp op) {
  ArrayRef<int64_t> kernel = shapeOf(op.getWeight());
  Shape shape(shapeOf(op.getInput()));
  if (!isConstant(op.getWeight()) ||
      !ShapedType::isStaticShape(ArrayRef(shape).drop_front()))
    return {};
  Window window(4);
  Shape steps = broadcastStrides(kernel);
  int64_t corner = 0;
  for (size_t axis : {1, 2}) {
    int64_t stride = op.getStride()[axis - 1], reach = kernel[axis] - 1;
    int64_t low = op.getOutPad()[2 * axis - 2],
            high = op.getOutPad()[2 * axis - 1];
    window[axis].low = reach + low;
    window[axis].high = std::max<int64_t>(reach + high - (stride - 1), 0);
    shape[axis] = (shape[axis] - 1) * stride + low + high + kernel[axis];
    corner += reach * steps[axis];
    steps[axis] = -steps[axis];
  }
  Value mirrored = createConstant(b, evaluate(op.getWeight())
                                         .broadcastTo(kernel)
                                         .gather(kernel, steps, corner));
  // Only a window that slides can stop short of the zeros at the end.
  Value image = spreadImage(b, op.getInput(), op.getStride());
  for (int64_t axis : {1, 2})
    if (kernel[axis] == 1 && !window[axis].isPadded())
      image = takeFirst(b, image, axis, b.getIndexAttr(shape[axis]));
  return createConv(b, image, mirrored, op.getBias(), window, shape);
}

/// The matrix of a constant operand of a matmul, if all batches share it.
static Value getSharedMatrix(B &b, Value matrices) {
  if (!isConstant(matrices))
    return {};
  if (shapeOf(matrices).front() == 1)
    return dropUnitAxes(b, matrices, {true, false, false});
  HostTensor constant = evaluate(matrices);
  if (constant.shape.front() != 1)
    return {};
  constant.shape.erase(constant.shape.begin());
  return createConstant(
      b, std::move(constant).broadcastTo(shapeOf(matrices).drop_front()));
}

static Value createLinear(B &b, Value input, Value weight) {
  Shape shape(shapeOf(input));
  shape.back() = shapeOf(weight).front();
  Value bias = arith::ConstantOp::create(
      b, b.getZeroAttr(typeOf(weight).clone(shape.back())));
  return LinearOp::create(b, typeOf(input).clone(shape), input, weight, bias);
}

static Value raiseMatmul(B &b, tosa::MatMulOp op) {
  if (Value matrix = getSharedMatrix(b, op.getB()))
    return createLinear(b, op.getA(), createTranspose(b, matrix, {1, 0}));
  if (Value matrix = getSharedMatrix(b, op.getA())) {
    Value columns = createTranspose(b, op.getB(), {0, 2, 1});
    return createTranspose(b, createLinear(b, columns, matrix), {0, 2, 1});
  }
  return MatmulOp::create(b, op.getType(), op.getA(), op.getB());
}

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

template <typename Op>
static Window getPoolWindow(Op op) {
  return getImageWindow(op.getKernel(), op.getStride(), {1, 1}, op.getPad());
}

template <typename Op>
static Value createPool(B &b, ValueRange operands,
                        ArrayRef<WindowAxis> window) {
  return createWindowOp<Op>(b, getPooledShape(operands[0], window), operands,
                            window);
}

/// TOSA's average leaves the padding out of its count.
static Value raiseAveragePool(B &b, tosa::AvgPool2dOp op) {
  Window window = getPoolWindow(op);
  HostTensor factor = HostTensor::splat(1, window.size());
  for (auto [axis, w, length] :
       llvm::enumerate(window, shapeOf(op.getInput()))) {
    HostTensor counts = HostTensor::splat(static_cast<float>(w.size), 4);
    if (w.isPadded()) {
      if (ShapedType::isDynamic(length))
        return {};
      counts.values.resize(counts.shape[axis] = w.countPositions(length));
      int64_t start = -w.low;
      for (float &count : counts.values) {
        count = static_cast<float>(std::min(start + w.size, length) -
                                   std::max<int64_t>(start, 0));
        start += w.stride;
      }
    }
    factor = std::move(factor) * counts;
  }
  for (float &value : factor.values)
    value = 1 / value;
  return createPool<SumPoolOp>(b, {op.getInput(), createConstant(b, factor)},
                               window);
}

/// TOSA reduces one axis at a time. One pool over all of them rounds once.
template <typename Op>
static Value raiseReduction(B &b, Value input, uint32_t axis) {
  Window window(shapeOf(input).size());
  if (auto inner = unpin(input).getDefiningOp<Op>();
      inner && inner->getNumOperands() == 1 &&
      getWindow(inner)[axis].isTrivial()) {
    window = getWindow(inner);
    input = inner.getInput();
  }
  int64_t length = shapeOf(input)[axis];
  window[axis].size =
      ShapedType::isDynamic(length) ? WindowAxis::kWholeAxis : length;
  return createPool<Op>(b, input, window);
}

Value raiseTosaWindow(B &b, Operation *op) {
  if (!llvm::all_of(op->getOperands(), isF32Tensor))
    return {};
  if (isa<tosa::Conv2DOp, tosa::DepthwiseConv2DOp, tosa::TransposeConv2DOp>(
          op) &&
      (typeOf(op->getOperand(0)).isDynamicDim(3) ||
       !typeOf(op->getOperand(1)).hasStaticShape()))
    return {};
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::Conv2DOp conv) {
        return raiseConv(b, conv, conv.getWeight());
      })
      .Case(
          [&](tosa::DepthwiseConv2DOp conv) { return raiseDepthwise(b, conv); })
      .Case([&](tosa::TransposeConv2DOp conv) {
        return raiseTransposedConv(b, conv);
      })
      .Case([&](tosa::MatMulOp matmul) { return raiseMatmul(b, matmul); })
      .Case([&](tosa::AvgPool2dOp pool) { return raiseAveragePool(b, pool); })
      .Case([&](tosa::MaxPool2dOp pool) {
        return createPool<MaxPoolOp>(b, pool.getInput(), getPoolWindow(pool));
      })
      .Case([&](tosa::ReduceSumOp sum) {
        return raiseReduction<SumPoolOp>(b, sum.getInput(), sum.getAxis());
      })
      .Case([&](tosa::ReduceMaxOp max) {
        return raiseReduction<MaxPoolOp>(b, max.getInput(), max.getAxis());
      })
      .Default(Value());
}

} // namespace mlir::minmax
