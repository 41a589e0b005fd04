#include "Raise.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::minmax {
namespace {

using Loops = SmallVector<int64_t, 2>;

/// The loops of `output += lhs * rhs`, sorted by which operands they index.
struct Contraction {
  Operand lhs, rhs, output;
  Loops shared{}, lhsOnly{}, rhsOnly{}, reduced{};
  /// The axes of `lhs` along which `rhs` slides.
  SmallVector<Access> windows{};

  /// Fails if some loop fits no kind.
  bool sortLoops(unsigned loopCount);
};

bool Contraction::sortLoops(unsigned loopCount) {
  if (rhs.slides())
    return false;
  for (const Access &axis : lhs.axes) {
    int64_t loop = axis.loop();
    if (axis.reduction != kNoLoop && !rhs.uses(axis.reduction))
      return false;
    if (axis.slides()) {
      if (axis.parallel == kNoLoop || rhs.uses(axis.parallel))
        return false;
      windows.push_back(axis);
    } else if (axis.reduction != kNoLoop) {
      reduced.push_back(loop);
    } else if (loop != kNoLoop) {
      (rhs.uses(loop) ? shared : lhsOnly).push_back(loop);
    }
  }
  for (const Access &axis : output.axes)
    if (axis.loop() != kNoLoop && !lhs.uses(axis.loop()))
      rhsOnly.push_back(axis.loop());
  return llvm::all_of(llvm::seq<int64_t>(loopCount), [&](int64_t loop) {
    return lhs.uses(loop) || (rhs.uses(loop) && output.uses(loop));
  });
}

} // namespace

static Loops join(Loops outer, const Loops &inner) {
  llvm::append_range(outer, inner);
  return outer;
}

static Groups oneAxisEach(const Loops &loops) {
  return llvm::map_to_vector(loops, [](int64_t loop) { return Loops{loop}; });
}

static RankedTensorType getResultType(const Contraction &c,
                                      const Groups &groups) {
  return typeOf(c.output.value).clone(getGroupedShape(c.output, groups));
}

static Value createZeroBias(ImplicitLocOpBuilder &b, Value weight) {
  auto type = typeOf(weight).clone(shapeOf(weight).take_front());
  return arith::ConstantOp::create(b, b.getZeroAttr(type));
}

/// Adds what the op accumulated onto, and restores the op's own layout. Adding
/// first lets a bias fold even where channels are split into groups.
static Value finish(ImplicitLocOpBuilder &b, Value product,
                    const Groups &groups, const Operand &output) {
  Operand init = output;
  if (isConstant(init.value)) {
    HostTensor constant = evaluate(init.value);
    Shape shape = constant.shape;
    for (const Loops &group : groups) {
      auto inGroup =
          llvm::filter_to_vector(llvm::seq(shape.size()), [&](size_t axis) {
            return llvm::is_contained(group, output.axes[axis].loop());
          });
      if (llvm::any_of(inGroup, [&](size_t axis) { return shape[axis] != 1; }))
        for (size_t axis : inGroup)
          shape[axis] = shapeOf(output.value)[axis];
    }
    if (ShapedType::isStaticShape(shape))
      init.value = createConstant(b, std::move(constant).broadcastTo(shape));
  } else if (Operand source = lookThroughBroadcasts(init);
             llvm::all_of(groups, [&](const Loops &group) {
               return llvm::all_equal(llvm::map_range(
                   group, [&](int64_t loop) { return source.uses(loop); }));
             })) {
    init = source;
  }
  return ungroup(b, addInit(b, product, regroup(b, init, groups)), groups,
                 output);
}

static Value raiseConvolution(ImplicitLocOpBuilder &b, Contraction c) {
  if (c.windows.size() > 2 || !typeOf(c.rhs.value).hasStaticShape())
    return {};
  c.windows.insert(c.windows.begin(), 2 - c.windows.size(), Access{});
  auto only = [](int64_t loop) {
    return loop == kNoLoop ? Loops{} : Loops{loop};
  };
  const Access &y = c.windows[0], &x = c.windows[1];
  Loops filters = join(c.shared, c.rhsOnly);
  Groups input{c.lhsOnly, only(y.parallel), only(x.parallel),
               join(c.shared, c.reduced)};
  Groups output{c.lhsOnly, only(y.parallel), only(x.parallel), filters};
  RankedTensorType type = getResultType(c, output);
  Shape inputShape = getGroupedShape(c.lhs, input);
  if (ShapedType::isDynamic(inputShape[3]) || type.isDynamicDim(3) ||
      (type.isDynamicDim(0) != ShapedType::isDynamic(inputShape[0])))
    return {};

  Value weight = regroup(
      b, c.rhs, {filters, only(y.reduction), only(x.reduction), c.reduced});
  Shape noPadding{0, 0};
  Value conv =
      ConvOp::create(b, type, regroup(b, c.lhs, input), weight,
                     createZeroBias(b, weight), Shape{y.stride, x.stride},
                     Shape{y.dilation, x.dilation}, noPadding, noPadding);
  return finish(b, conv, output, c.output);
}

static Value raiseLinear(ImplicitLocOpBuilder &b, const Contraction &c) {
  Groups input = oneAxisEach(c.lhsOnly), output = input;
  input.push_back(c.reduced);
  output.push_back(c.rhsOnly);
  Value weight = regroup(b, c.rhs, {c.rhsOnly, c.reduced});
  Shape shape = getGroupedShape(c.output, output);
  if (!typeOf(weight).hasStaticShape() || shape.back() != shapeOf(weight)[0])
    return {};
  Value linear =
      LinearOp::create(b, getResultType(c, output), regroup(b, c.lhs, input),
                       weight, createZeroBias(b, weight));
  return finish(b, linear, output, c.output);
}

static Value raiseMatmul(ImplicitLocOpBuilder &b, const Contraction &c) {
  auto batched = [&](const Loops &rows, const Loops &columns) {
    Groups groups = oneAxisEach(c.shared);
    groups.append({rows, columns});
    return groups;
  };
  Groups output = batched(c.lhsOnly, c.rhsOnly);
  Value lhs = regroup(b, c.lhs, batched(c.lhsOnly, c.reduced));
  Value rhs = regroup(b, c.rhs, batched(c.reduced, c.rhsOnly));
  return finish(b, MatmulOp::create(b, getResultType(c, output), lhs, rhs),
                output, c.output);
}

/// Copies each window out, so that a convolution becomes a matmul. This serves
/// the ones that no conv op takes: with variable weights, or in three
/// dimensions.
static std::optional<Operand>
unfoldWindows(ImplicitLocOpBuilder &b, linalg::LinalgOp op, Operand input) {
  Shape loopSizes = op.getStaticLoopRanges();
  for (int64_t axis = typeOf(input.value).getRank(); axis-- > 0;) {
    Access window = input.axes[axis];
    if (!window.slides())
      continue;
    Shape shape{loopSizes[window.parallel],
                window.reduction == kNoLoop ? 1 : loopSizes[window.reduction]};
    if (ShapedType::isDynamicShape(shape))
      return std::nullopt;
    std::vector<int32_t> indices;
    for (int64_t position = 0; position < shape[0]; ++position)
      for (int64_t tap = 0; tap < shape[1]; ++tap)
        indices.push_back(static_cast<int32_t>(position * window.stride +
                                               tap * window.dilation));
    input.value =
        createGather(b, input.value, createConstant(b, shape, indices), axis);
    input.axes[axis] = {kNoLoop, 1, window.reduction, 1};
    input.axes.insert(input.axes.begin() + axis, {window.parallel});
  }
  return input;
}

/// Cuts off what lies beyond the last window that the op states. Cutting the
/// result instead would keep the bias from folding.
static void cropToWindows(ImplicitLocOpBuilder &b, Contraction &c,
                          OpOperand &input, const Coverage &coverage) {
  for (auto [position, window] : llvm::enumerate(c.lhs.axes)) {
    auto axis = static_cast<int64_t>(position);
    if (!needsCropping(input, axis, window, coverage))
      continue;
    AffineExpr positions = b.getAffineSymbolExpr(0),
               taps = b.getAffineSymbolExpr(1);
    OpFoldResult count = getSizeAlong(b, c.output, window.parallel);
    OpFoldResult size = window.reduction == kNoLoop
                            ? b.getIndexAttr(1)
                            : getSizeAlong(b, c.rhs, window.reduction);
    OpFoldResult length = affine::makeComposedFoldedAffineApply(
        b, b.getLoc(),
        (positions - 1) * window.stride + (taps - 1) * window.dilation + 1,
        {count, size});
    // The result's type says whether the size is static.
    if (isa<Value>(count))
      length = getValueOrCreateConstantIndexOp(b, b.getLoc(), length);
    c.lhs.value = takeFirst(b, c.lhs.value, axis, length);
  }
}

/// Casts `operand` to the sizes that only the other operands state.
static void refineSizes(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                        Operand &operand) {
  Shape shape(shapeOf(operand.value)), loopSizes = op.getStaticLoopRanges();
  for (OpOperand &other : op->getOpOperands())
    for (auto [index, size] :
         llvm::zip_equal(op.getMatchingIndexingMap(&other).getResults(),
                         shapeOf(other.get())))
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && ShapedType::isStatic(size))
        loopSizes[loop.getPosition()] = size;
  for (auto [size, axis] : llvm::zip_equal(shape, operand.axes))
    if (ShapedType::isDynamic(size) && !axis.slides() && axis.loop() != kNoLoop)
      size = loopSizes[axis.loop()];
  operand.value = b.createOrFold<tensor::CastOp>(
      typeOf(operand.value).clone(shape), operand.value);
}

static bool isMultiplyAdd(linalg::LinalgOp op) {
  return op.getNumDpsInputs() == 2 && op.getNumDpsInits() == 1 &&
         llvm::all_of(op->getOperands(), isF32Tensor) &&
         op.getBlock()->getOperations().size() == 3 &&
         linalg::detail::isContractionBody(
             *op.getBlock(), [](Operation *multiply, Operation *add) {
               return isa<arith::MulFOp>(multiply) && isa<arith::AddFOp>(add);
             });
}

/// Front ends give a weight a batch axis, to fit a batched matmul.
static Operand withoutBatch(Operand weight, const Operand &input) {
  weight = lookThroughBroadcasts(weight);
  for (auto [axis, size] : llvm::zip_equal(weight.axes, shapeOf(weight.value)))
    if (size == 1 && axis.parallel != kNoLoop && input.uses(axis.parallel))
      axis = {};
  return weight;
}

Value raiseContraction(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                       const Operand &output, const Coverage &coverage) {
  if (!isMultiplyAdd(op) || op.isAllParallelLoops())
    return {};
  std::optional<Operand> lhs = describeOperand(op, op->getOpOperand(0));
  std::optional<Operand> rhs = describeOperand(op, op->getOpOperand(1));
  if (!lhs || !rhs)
    return {};
  bool swaps = rhs->slides() || (!lhs->slides() && isConstant(lhs->value));
  if (swaps)
    std::swap(lhs, rhs);

  Contraction plain{*lhs, *rhs, output};
  if (!plain.sortLoops(op.getNumLoops()))
    return {};
  if (!plain.windows.empty()) {
    refineSizes(b, op, plain.lhs);
    bool isUsual = plain.windows.size() <= 2 && isConstant(rhs->value);
    lhs = isUsual ? std::nullopt : unfoldWindows(b, op, *lhs);
    if (!lhs) {
      cropToWindows(b, plain, op->getOpOperand(swaps ? 1 : 0), coverage);
      return raiseConvolution(b, plain);
    }
    plain = {*lhs, *rhs, output};
    plain.sortLoops(op.getNumLoops());
  }
  Contraction layer{*lhs, withoutBatch(*rhs, *lhs), output};
  // With a weight per batch it is a grouped convolution by a 1 by 1 filter.
  if (isConstant(layer.rhs.value) && layer.sortLoops(op.getNumLoops()))
    return layer.shared.empty() ? raiseLinear(b, layer)
                                : raiseConvolution(b, layer);
  return raiseMatmul(b, plain);
}

} // namespace mlir::minmax
