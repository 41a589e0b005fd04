// The portable back end: plain linalg on tensors, for any stack to compile.

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Numerics/Weights.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_TOLINALGPASS
#include "minmax/Passes.h.inc"

using B = ImplicitLocOpBuilder;
using Indices = SmallVector<AffineExpr>;

//===----------------------------------------------------------------------===//
// Building blocks
//===----------------------------------------------------------------------===//

namespace {
struct Input {
  Value tensor;
  Indices indices;
};
} // namespace

static Indices getLoops(B &b, size_t count) {
  return Indices(b.getMultiDimIdentityMap(count).getResults());
}

/// A generic with a parallel loop per axis of `init`, then reduction loops.
/// `body` takes one widened element per input, then that of `init`.
static Value createGeneric(B &b, ArrayRef<Input> inputs, Value init,
                           size_t reductions,
                           function_ref<Expr(ArrayRef<Expr>)> body) {
  size_t rank = shapeOf(init).size();
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  iterators.append(reductions, utils::IteratorType::reduction);
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  for (const Input &input : inputs) {
    tensors.push_back(input.tensor);
    maps.push_back(
        AffineMap::get(iterators.size(), 0, input.indices, b.getContext()));
  }
  maps.push_back(
      AffineMap::get(iterators.size(), 0, getLoops(b, rank), b.getContext()));
  auto generic = linalg::GenericOp::create(
      b, init.getType(), tensors, init, maps, iterators,
      [&](OpBuilder &builder, Location loc, ValueRange arguments) {
        B inner(loc, builder);
        SmallVector<Expr> elements;
        for (Value argument : arguments)
          elements.push_back(widen({inner, argument}));
        linalg::YieldOp::create(
            inner, Value(body(elements).to(getElementTypeOrSelf(init))));
      });
  return generic.getResult(0);
}

static Value createEmpty(B &b, Operation *op) {
  return tensor::EmptyOp::create(b, reifyResultSizes(b, op),
                                 getElementTypeOrSelf(op->getResult(0)));
}

static Value createFilled(B &b, Operation *op, double number) {
  Value scalar =
      emitConstant(b, getElementTypeOrSelf(op->getResult(0)), number);
  return linalg::FillOp::create(b, scalar, createEmpty(b, op)).getResult(0);
}

static Value createPad(B &b, Value input, ArrayRef<int64_t> low,
                       ArrayRef<int64_t> high, double number) {
  return tensor::PadOp::create(
      b, tensor::PadOp::inferResultType(typeOf(input), low, high), input,
      getAsIndexOpFoldResult(b.getContext(), low),
      getAsIndexOpFoldResult(b.getContext(), high),
      emitConstant(b, getElementTypeOrSelf(input), number));
}

/// The input of a convolution or pool, with its padding made real.
static Value getPaddedInput(B &b, Operation *op, double number) {
  Shape low, high;
  bool isPadded = false;
  for (const WindowAxis &axis : getWindow(op)) {
    low.push_back(axis.low);
    high.push_back(axis.high);
    isPadded |= axis.isPadded();
  }
  return isPadded ? createPad(b, op->getOperand(0), low, high, number)
                  : op->getOperand(0);
}

/// Subtracts a zero point, if there is one.
static Expr centre(Expr element, int32_t zeroPoint) {
  return zeroPoint == 0 ? element : element - zeroPoint;
}

//===----------------------------------------------------------------------===//
// Sums of products
//===----------------------------------------------------------------------===//

/// The bias less the input zero point's share of each sum, so that the layer
/// itself can be a plain named op.
template <typename Op>
static Value foldZeroPointIntoBias(B &b, Op op) {
  if (op.getInputZeroPoint() == 0)
    return op.getBias();
  auto weights = readConstant<int8_t>(op.getWeight());
  auto bias = readConstant<int32_t>(op.getBias());
  if (weights && bias)
    return createConstant(
        b, shapeOf(op.getBias()),
        foldZeroPoint(*weights, *bias, op.getInputZeroPoint()));
  size_t rank = shapeOf(op.getWeight()).size();
  return createGeneric(b, {{op.getWeight(), getLoops(b, rank)}}, op.getBias(),
                       rank - 1, [&](ArrayRef<Expr> e) {
                         return subtractZeroPoint(
                             e[1], e[1].constant(op.getInputZeroPoint()), e[0]);
                       });
}

template <typename Op>
static Value broadcastBias(B &b, Op op) {
  Value bias = foldZeroPointIntoBias(b, op);
  Shape axes = llvm::to_vector(llvm::seq<int64_t>(op.getType().getRank() - 1));
  return linalg::BroadcastOp::create(b, bias, createEmpty(b, op), axes)
      ->getResult(0);
}

/// Pairs up the axes of a rank-5 tensor that `axis` of a rank-4 one splits
/// into.
static SmallVector<ReassociationIndices> getSplit(int64_t axis) {
  SmallVector<ReassociationIndices> groups;
  for (int64_t i = 0; i < 4; ++i)
    groups.push_back(i == axis ? ReassociationIndices{i, i + 1}
                               : ReassociationIndices{i < axis ? i : i + 1});
  return groups;
}

static Value splitGroups(B &b, Value value, int64_t axis, int64_t groups) {
  Shape shape(shapeOf(value));
  shape[axis] /= groups;
  shape.insert(shape.begin() + axis, groups);
  return tensor::ExpandShapeOp::create(b, typeOf(value).clone(shape), value,
                                       getSplit(axis));
}

static Value lowerConv(B &b, ConvOp op) {
  Value input = getPaddedInput(b, op, op.getInputZeroPoint());
  Value init = broadcastBias(b, op);
  Attribute strides = b.getI64TensorAttr(op.getStrides());
  Attribute dilations = b.getI64TensorAttr(op.getDilations());
  int64_t groups = getGroupCount(op);
  if (groups == 1)
    return linalg::Conv2DNhwcFhwcOp::create(b, init.getType(),
                                            ValueRange{input, op.getWeight()},
                                            init, strides, dilations)
        .getResult(0);
  input = splitGroups(b, input, 3, groups);
  init = splitGroups(b, init, 3, groups);
  Value weight = splitGroups(b, op.getWeight(), 0, groups);
  auto conv = linalg::Conv2DNhwgcGfhwcOp::create(
      b, init.getType(), ValueRange{input, weight}, init, strides, dilations);
  return tensor::CollapseShapeOp::create(b, conv.getResult(0), getSplit(3));
}

static Value lowerLinear(B &b, LinearOp op) {
  Value init = broadcastBias(b, op);
  size_t rank = op.getType().getRank();
  Indices input = getLoops(b, rank);
  AffineExpr k = b.getAffineDimExpr(rank), n = std::exchange(input.back(), k);
  return createGeneric(b, {{op.getInput(), input}, {op.getWeight(), {n, k}}},
                       init, 1,
                       [](ArrayRef<Expr> e) { return e[2] + e[0] * e[1]; });
}

static Value lowerMatmul(B &b, MatmulOp op) {
  size_t rank = op.getType().getRank();
  Indices lhs = getLoops(b, rank), rhs = lhs;
  lhs[rank - 1] = rhs[rank - 2] = b.getAffineDimExpr(rank);
  return createGeneric(b, {{op.getLhs(), lhs}, {op.getRhs(), rhs}},
                       createFilled(b, op, 0), 1, [&](ArrayRef<Expr> e) {
                         Expr left = centre(e[0], op.getLhsZeroPoint());
                         return e[2] +
                                left * centre(e[1], op.getRhsZeroPoint());
                       });
}

//===----------------------------------------------------------------------===//
// Pools, pointwise ops and data movement
//===----------------------------------------------------------------------===//

static Value lowerPool(B &b, Operation *op) {
  PoolSteps steps(b, op);
  double lowest = getLowest(getElementTypeOrSelf(op->getResult(0))),
         padding = steps.isSum ? steps.zeroPoint : lowest,
         initial = steps.isSum ? 0 : lowest;
  Window window = getWindow(op);
  Input input{getPaddedInput(b, op, padding), getLoops(b, window.size())};
  // Linalg takes the size of a window from an operand that is never read.
  SmallVector<OpFoldResult> sizes;
  Indices taps;
  for (auto [position, axis] : llvm::enumerate(window)) {
    AffineExpr &index = input.indices[position];
    index = index * axis.stride;
    if (axis.size == 1)
      continue;
    taps.push_back(b.getAffineDimExpr(window.size() + taps.size()));
    index = index + taps.back() * axis.dilation;
    sizes.push_back(axis.size == WindowAxis::kWholeAxis
                        ? tensor::getMixedSize(b, b.getLoc(), input.tensor,
                                               static_cast<int64_t>(position))
                        : b.getIndexAttr(axis.size));
  }
  Input shape{
      tensor::EmptyOp::create(b, sizes, getElementTypeOrSelf(input.tensor)),
      taps};
  return createGeneric(
      b, {input, shape}, createFilled(b, op, initial), taps.size(),
      [&](ArrayRef<Expr> e) { return steps.join(e[2], steps.prepare(e[0])); });
}

/// Float sums depend on their order, so this follows that of the kernels.
static Value lowerFloatRowSum(B &b, SumPoolOp op) {
  Value input = op.getInput(), zero = emitConstant(b, b.getF32Type(), 0);
  size_t rank = shapeOf(input).size();
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(b, b.getLoc(), input);
  AffineExpr length = b.getAffineSymbolExpr(0),
             steps = length.ceilDiv(kRowSumParts);
  auto ofLength = [&](AffineExpr expr) {
    return affine::makeComposedFoldedAffineApply(b, b.getLoc(), expr,
                                                 {sizes.back()});
  };
  SmallVector<OpFoldResult> low(rank, b.getIndexAttr(0)), high = low;
  high.back() = ofLength(steps * kRowSumParts - length);
  if (!isZeroInteger(high.back()))
    input = tensor::PadOp::create(b, Type(), input, low, high, zero);
  Value shape =
      tensor::EmptyOp::create(b, ArrayRef(ofLength(steps)), b.getF32Type());

  auto add = [](ArrayRef<Expr> e) { return e.back() + e.front(); };
  AffineExpr step = b.getAffineDimExpr(rank);
  Indices interleaved = getLoops(b, rank);
  interleaved.back() = step * kRowSumParts + interleaved.back();

  sizes.back() = b.getIndexAttr(kRowSumParts);
  Value parts =
      linalg::FillOp::create(
          b, zero, Value(tensor::EmptyOp::create(b, sizes, b.getF32Type())))
          .getResult(0);
  parts =
      createGeneric(b, {{input, interleaved}, {shape, {step}}}, parts, 1, add);
  SmallVector<Input> each(kRowSumParts, {parts, getLoops(b, rank)});
  for (auto [index, part] : llvm::enumerate(each))
    part.indices.back() = b.getAffineConstantExpr(static_cast<int64_t>(index));
  return createGeneric(b, each, createEmpty(b, op), 0, [](ArrayRef<Expr> e) {
    SmallVector<Expr> sums(e);
    for (int64_t half = kRowSumParts / 2; half > 0; half /= 2)
      for (int64_t i = 0; i < half; ++i)
        sums[i] = sums[i] + sums[i + half];
    return sums.front();
  });
}

static Value lowerSumPool(B &b, SumPoolOp op) {
  if (op.getFactor())
    return {};
  if (isF32Tensor(op) && reducesRows(op))
    return lowerFloatRowSum(b, op);
  return lowerPool(b, op);
}

static Value lowerPointwise(B &b, Operation *op) {
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  SmallVector<Input> inputs;
  for (Value operand : op->getOperands()) {
    if (getSplatValue(operand))
      continue;
    inputs.push_back({operand, getLoops(b, shape.size())});
    for (auto [index, own, full] :
         llvm::zip_equal(inputs.back().indices, shapeOf(operand), shape))
      if (own == 1 && full != 1)
        index = b.getAffineConstantExpr(0);
  }
  Value table;
  if (auto lookup = dyn_cast<TableOp>(op))
    table = createConstant(b, 256, lookup.getTable().vec());

  return createGeneric(b, inputs, createEmpty(b, op), 0, [&](ArrayRef<Expr> e) {
    B &inner = e.back().getBuilder();
    SmallVector<Expr> operands;
    for (Value operand : op->getOperands()) {
      TypedAttr splat = getSplatValue(operand);
      operands.push_back(
          splat ? widen({inner, arith::ConstantOp::create(inner, splat)})
                : e.consume_front());
    }
    if (!table)
      return emitPointwise(op, operands);
    Value index = (operands[0] - INT8_MIN).to(inner.getIndexType());
    return Expr(inner, tensor::ExtractOp::create(inner, table, index));
  });
}

static Value lowerGather(B &b, GatherOp op) {
  int64_t axis = op.getAxisAttr().getInt(), rank = op.getType().getRank();
  int64_t indexRank = typeOf(op.getIndices()).getRank();

  Input indices{op.getIndices(),
                Indices(ArrayRef(getLoops(b, rank)).slice(axis, indexRank))};
  return createGeneric(
      b, indices, createEmpty(b, op), 0, [&](ArrayRef<Expr> e) {
        B &inner = e.back().getBuilder();
        Value picked = e.front().to(inner.getIndexType());

        SmallVector<Value> position;
        for (int64_t loop = 0; loop < rank; ++loop)
          if (loop < axis || loop >= axis + indexRank)
            position.push_back(linalg::IndexOp::create(inner, loop));
        position.insert(position.begin() + axis, picked);
        return Expr(inner,
                    tensor::ExtractOp::create(inner, op.getInput(), position));
      });
}

static Value lowerTranspose(B &b, TransposeOp op) {
  return linalg::TransposeOp::create(b, op.getInput(), createEmpty(b, op),
                                     op.getPermutation())
      ->getResult(0);
}

/// Upstream's lowering crashes where one axis expands to two of dynamic size.
static Value replaceExpansion(B &b, tensor::ExpandShapeOp op) {
  if (llvm::none_of(op.getReassociationIndices(), [&](ArrayRef<int64_t> axes) {
        return llvm::count_if(axes, [&](int64_t axis) {
                 return op.getResultType().isDynamicDim(axis);
               }) > 1;
      }))
    return {};
  Value shape = tensor::FromElementsOp::create(
      b,
      getValueOrCreateConstantIndexOp(b, b.getLoc(), op.getMixedOutputShape()));
  return tensor::ReshapeOp::create(b, op.getResultType(), op.getSrc(), shape);
}

static Value lowerOp(B &b, Operation *op) {
  if (op->hasTrait<Pointwise>())
    return lowerPointwise(b, op);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](ConvOp conv) { return lowerConv(b, conv); })
      .Case([&](LinearOp linear) { return lowerLinear(b, linear); })
      .Case([&](MatmulOp matmul) { return lowerMatmul(b, matmul); })
      .Case([&](MaxPoolOp pool) { return lowerPool(b, pool); })
      .Case([&](SumPoolOp pool) { return lowerSumPool(b, pool); })
      .Case([&](TransposeOp transpose) { return lowerTranspose(b, transpose); })
      .Case([&](GatherOp gather) { return lowerGather(b, gather); })
      .Case([&](PadOp pad) {
        return createPad(b, pad.getInput(), pad.getLow(), pad.getHigh(),
                         pad.getValue().convertToDouble());
      })
      .Default(Value());
}

namespace {
struct ToLinalg : impl::ToLinalgPassBase<ToLinalg> {
  void runOnOperation() override {
    rewriteInOrder(getOperation(), [&](B &b, Operation *op) -> Value {
      if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
        return replaceExpansion(b, expand);
      // Upstream's lowering to loops passes over it.
      if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
        if (auto parts = softmax.decomposeOperation(b); succeeded(parts))
          return parts->front();
      if (!isa_and_present<MinMaxDialect>(op->getDialect()))
        return {};
      Value lowered = hasQuantizedType(op) ? Value() : lowerOp(b, op);
      if (lowered)
        return b.createOrFold<tensor::CastOp>(op->getResult(0).getType(),
                                              lowered);
      op->emitOpError("cannot be lowered; expected the output of "
                      "minmax-make-integer and minmax-expand-packed");
      signalPassFailure();
      return {};
    });
  }
};
} // namespace

} // namespace mlir::minmax
