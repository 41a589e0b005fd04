#include "minmax/Interpreter/Evaluator.h"

#include "ScalarInterpreter.h"
#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Constants.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace mlir::minmax {

//===----------------------------------------------------------------------===//
// What can be evaluated
//===----------------------------------------------------------------------===//

static Value getYieldedScalar(linalg::LinalgOp op, Value result) {
  return op.getBlock()->getTerminator()->getOperand(
      cast<OpResult>(result).getResultNumber());
}

/// The loops that index the result of `op`, in the result's order.
static Shape listResultLoops(linalg::LinalgOp op, Value result) {
  Shape loops;
  for (AffineExpr expr :
       op.getIndexingMapMatchingResult(cast<OpResult>(result)).getResults())
    if (auto loop = dyn_cast<AffineDimExpr>(expr))
      loops.push_back(loop.getPosition());
  return loops;
}

/// What `op` adds up, if it sums a function of one tensor along some axes, as a
/// weight's norm does. Otherwise null.
static Value findSummand(linalg::LinalgOp op) {
  if (op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 ||
      op.hasDynamicShape() || !isF32Tensor(op->getResult(0)))
    return {};
  Value result = op->getResult(0), total = op.getRegionOutputArgs().front();
  auto add = getYieldedScalar(op, result).getDefiningOp<arith::AddFOp>();
  Shape ranges(op.getStaticLoopRanges()), kept = listResultLoops(op, result);
  int64_t count = 1;
  for (int64_t loop : kept)
    count *= ranges[loop];
  if (!add || !total.hasOneUse() || *total.user_begin() != add ||
      !op.getIndexingMapsArray().front().isPermutation() ||
      !op.getIndexingMapsArray().back().isProjectedPermutation(
          /*allowZeroInResults=*/true) ||
      count != countElements(shapeOf(result)))
    return {};
  return add.getLhs() == total ? add.getRhs() : add.getLhs();
}

std::optional<std::vector<int32_t>> readIndices(GatherOp op) {
  if (!getElementTypeOrSelf(op.getIndices()).isInteger(32))
    return std::nullopt;
  auto indices = readConstant<int32_t>(op.getIndices());
  int64_t size = shapeOf(op.getInput())[op.getAxis()];
  if (indices && llvm::any_of(*indices, [&](int32_t index) {
        return index < 0 || index >= size;
      }))
    return std::nullopt;
  return indices;
}

namespace {
/// Bounds the search, so that asking about an activation deep in a model takes
/// constant time. What lies beyond the bounds is computed at run time.
class ConstantSearch {
public:
  bool visit(Value value) {
    if (depth == kMaxDepth || --budget < 0 || !value.getDefiningOp())
      return false;
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type || llvm::is_contained(type.getShape(), 0) ||
        !isa<Float32Type, Float16Type, BFloat16Type>(type.getElementType()))
      return false;
    ++depth;
    bool constant = visitProducer(value);
    --depth;
    return constant;
  }

  bool visitScalar(linalg::LinalgOp op, Value scalar) {
    return canInterpret(scalar, [&](Value input) {
      if (input.getParentBlock() != op.getBlock())
        return false;
      if (auto index = input.getDefiningOp<linalg::IndexOp>())
        return ShapedType::isStatic(op.getStaticLoopRanges()[index.getDim()]);
      OpOperand *operand = op.getMatchingOpOperand(cast<BlockArgument>(input));
      if (op.isScalar(operand))
        return evaluateScalar(operand->get()).has_value();
      return op.getMatchingIndexingMap(operand).isProjectedPermutation(
                 /*allowZeroInResults=*/true) &&
             visit(operand->get());
    });
  }

private:
  bool visitProducer(Value value) {
    Operation *producer = value.getDefiningOp();
    return TypeSwitch<Operation *, bool>(producer)
        .Case([&](arith::ConstantOp) {
          return getConstantBytes(value).has_value();
        })
        .Case<PinOp, TransposeOp, tensor::CastOp>(
            [&](auto) { return visit(producer->getOperand(0)); })
        .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>([&](auto op) {
          return op.getSrcType().hasStaticShape() &&
                 op.getResultType().hasStaticShape() && visit(op.getSrc());
        })
        .Case([&](tensor::ExtractSliceOp op) {
          return op->getNumOperands() == 1 &&
                 op.getSourceType().hasStaticShape() && visit(op.getSource());
        })
        .Case([&](MapOp op) {
          return getCastSource(op) && isF32Tensor(op) &&
                 visit(op.getOperand(0));
        })
        .Case([&](GatherOp op) {
          return readIndices(op) && visit(op.getInput());
        })
        .Case([&](AffineOp op) {
          return llvm::all_of(op->getOperands(),
                              [&](Value operand) { return visit(operand); });
        })
        .Case([&](linalg::LinalgOp op) {
          if (op.getNumReductionLoops() > 0) {
            Value summand = findSummand(op);
            return summand && visit(op.getDpsInputs().front()) &&
                   visit(op.getDpsInits().front()) && visitScalar(op, summand);
          }
          return op.getIndexingMapMatchingResult(cast<OpResult>(value))
                     .isPermutation() &&
                 visitScalar(op, getYieldedScalar(op, value));
        })
        .Default(false);
  }

  static constexpr int kMaxDepth = 24;
  int depth = 0;
  int budget = 512;
};
} // namespace

bool sumsFloatProducts(linalg::LinalgOp op) {
  return op.getNumReductionLoops() > 0 && op.getNumDpsInputs() > 1 &&
         !op.getBlock()->getOps<arith::MulFOp>().empty();
}

bool isConstant(Value value) { return ConstantSearch().visit(value); }

bool isConstantInBody(linalg::LinalgOp op, Value scalar) {
  return ConstantSearch().visitScalar(op, scalar);
}

//===----------------------------------------------------------------------===//
// Scalars and bodies
//===----------------------------------------------------------------------===//

std::optional<float> evaluateScalar(Value scalar) {
  if (!isa<FloatType>(scalar.getType()) ||
      !canInterpret(scalar, [](Value) { return false; }))
    return std::nullopt;
  return static_cast<float>(
      interpret(scalar, 1, DenseMap<Value, Lanes>()).front());
}

std::optional<std::vector<float>> evaluateMap(MapOp op,
                                              ArrayRef<float> inputs) {
  Block &body = op.getBody().front();
  Value argument = body.getArgument(0), result = body.back().getOperand(0);
  if (!canInterpret(result, [&](Value input) { return input == argument; }))
    return std::nullopt;
  Lanes lanes = interpret(result, inputs.size(),
                          {{argument, Lanes(inputs.begin(), inputs.end())}});
  return std::vector<float>(lanes.begin(), lanes.end());
}

/// A block argument or loop index of `op`, with one axis per loop.
static HostTensor evaluateBodyInput(linalg::LinalgOp op, Value input) {
  Shape shape(op.getNumLoops(), 1), strides(op.getNumLoops());
  if (auto index = input.getDefiningOp<linalg::IndexOp>()) {
    shape[index.getDim()] = op.getStaticLoopRanges()[index.getDim()];
    std::vector<float> values(shape[index.getDim()]);
    std::iota(values.begin(), values.end(), 0.0f);
    return {shape, std::move(values)};
  }
  OpOperand *operand = op.getMatchingOpOperand(cast<BlockArgument>(input));
  if (op.isScalar(operand))
    return {shape, {evaluateScalar(operand->get()).value_or(0)}};
  HostTensor tensor = evaluate(operand->get());
  for (auto [expr, size, stride] :
       llvm::zip_equal(op.getMatchingIndexingMap(operand).getResults(),
                       tensor.shape, broadcastStrides(tensor.shape))) {
    if (auto loop = dyn_cast<AffineDimExpr>(expr)) {
      shape[loop.getPosition()] = size;
      strides[loop.getPosition()] = stride;
    }
  }
  return tensor.gather(shape, strides);
}

HostTensor evaluateInBody(linalg::LinalgOp op, Value scalar) {
  SmallVector<Value> inputs = collectInputs(scalar);
  if (llvm::is_contained(inputs, scalar))
    return evaluateBodyInput(op, scalar);

  SmallVector<HostTensor> tensors;
  Shape shape(op.getNumLoops(), 1);
  for (Value input : inputs)
    shape = broadcastShapes(
        shape, tensors.emplace_back(evaluateBodyInput(op, input)).shape);
  for (HostTensor &tensor : tensors)
    tensor = std::move(tensor).broadcastTo(shape);

  // Work in chunks, so that the intermediate values stay in cache.
  constexpr size_t kChunk = 4096;
  std::vector<float> values(countElements(shape));
  for (size_t first = 0; first < values.size(); first += kChunk) {
    size_t count = std::min(kChunk, values.size() - first);
    DenseMap<Value, Lanes> known;
    for (auto [input, tensor] : llvm::zip_equal(inputs, tensors))
      known[input].assign(&tensor.values[first], &tensor.values[first] + count);
    llvm::copy(interpret(scalar, count, std::move(known)), &values[first]);
  }
  return {shape, std::move(values)};
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

static HostTensor readFloats(Value value) {
  ArrayRef<char> bytes = getConstantBytes(value).value_or(ArrayRef<char>());
  auto type = cast<FloatType>(getElementTypeOrSelf(value));
  HostTensor tensor{Shape(shapeOf(value)),
                    std::vector<float>(bytes.size() * 8 / type.getWidth())};
  if (type.isF32()) {
    std::memcpy(tensor.values.data(), bytes.data(), bytes.size());
  } else {
    for (auto [index, element] : llvm::enumerate(tensor.values)) {
      uint16_t bits = 0;
      std::memcpy(&bits, &bytes[index * sizeof bits], sizeof bits);
      element =
          APFloat(type.getFloatSemantics(), APInt(16, bits)).convertToFloat();
    }
  }
  if (tensor.isSplat())
    tensor.shape.assign(tensor.shape.size(), 1);
  return tensor;
}

static HostTensor evaluateCollapse(tensor::CollapseShapeOp op) {
  HostTensor source = evaluate(op.getSrc());
  Shape spread = source.shape, collapsed;
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    // A group that varies along any axis needs all of them in full.
    bool varies =
        llvm::any_of(group, [&](int64_t axis) { return spread[axis] != 1; });
    collapsed.push_back(1);
    for (int64_t axis : group) {
      if (varies)
        spread[axis] = shapeOf(op.getSrc())[axis];
      collapsed.back() *= spread[axis];
    }
  }
  return {collapsed, std::move(source).broadcastTo(spread).values};
}

static HostTensor evaluateExpand(tensor::ExpandShapeOp op) {
  HostTensor tensor = evaluate(op.getSrc());
  Shape shape(op.getResultType().getRank(), 1);
  for (auto [size, group] :
       llvm::zip_equal(tensor.shape, op.getReassociationIndices()))
    for (int64_t axis : group)
      shape[axis] = size == 1 ? 1 : op.getResultType().getDimSize(axis);
  return {shape, std::move(tensor.values)};
}

static HostTensor evaluateSlice(tensor::ExtractSliceOp op) {
  HostTensor source = evaluate(op.getSource());
  Shape sourceStrides = broadcastStrides(source.shape);
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Shape shape, strides;
  for (auto [axis, stride] : llvm::enumerate(sourceStrides)) {
    if (dropped[axis])
      continue;
    shape.push_back(stride == 0 ? 1 : op.getStaticSizes()[axis]);
    strides.push_back(stride * op.getStaticStrides()[axis]);
  }
  return source.gather(shape, strides,
                       linearize(op.getStaticOffsets(), sourceStrides));
}

static HostTensor evaluateGather(GatherOp op) {
  HostTensor source = evaluate(op.getInput());
  size_t axis = op.getAxis();
  Shape shape = source.shape;
  shape[axis] = shapeOf(op.getInput())[axis];
  source = std::move(source).broadcastTo(shape);
  int64_t slice = countElements(ArrayRef(shape).drop_front(axis + 1)),
          block = slice * shape[axis];
  std::vector<int32_t> indices =
      readIndices(op).value_or(std::vector<int32_t>());
  std::vector<float> values;
  for (ArrayRef<float> rest = source.values; !rest.empty();
       rest = rest.drop_front(block))
    for (int32_t index : indices)
      llvm::append_range(values, rest.slice(index * slice, slice));
  shape.insert(shape.erase(&shape[axis]), shapeOf(op.getIndices()).begin(),
               shapeOf(op.getIndices()).end());
  return {shape, std::move(values)};
}

static HostTensor evaluateSum(linalg::LinalgOp op) {
  Value result = op->getResult(0);
  Shape order = listResultLoops(op, result);
  for (int64_t loop : llvm::seq<int64_t>(op.getNumLoops()))
    if (!llvm::is_contained(order, loop))
      order.push_back(loop);
  HostTensor terms = evaluateInBody(op, findSummand(op))
                         .broadcastTo(op.getStaticLoopRanges())
                         .transposed(order),
             sums = evaluate(op.getDpsInits().front())
                        .broadcastTo(shapeOf(result));
  size_t length = terms.values.size() / sums.values.size();
  for (auto [index, sum] : llvm::enumerate(sums.values))
    sum = static_cast<float>(llvm::sum_of(
        ArrayRef(terms.values).slice(index * length, length), double{sum}));
  return sums;
}

HostTensor evaluate(Value value) {
  Operation *producer = value.getDefiningOp();
  return TypeSwitch<Operation *, HostTensor>(producer)
      .Case([&](arith::ConstantOp) { return readFloats(value); })
      .Case([](TransposeOp op) {
        return evaluate(op.getInput()).transposed(op.getPermutation());
      })
      .Case([](AffineOp op) {
        return evaluate(op.getInput()) * evaluate(op.getScale()) +
               evaluate(op.getShift());
      })
      .Case<GatherOp>(evaluateGather)
      .Case<tensor::CollapseShapeOp>(evaluateCollapse)
      .Case<tensor::ExpandShapeOp>(evaluateExpand)
      .Case<tensor::ExtractSliceOp>(evaluateSlice)
      .Case([&](linalg::LinalgOp op) {
        if (op.getNumReductionLoops() > 0)
          return evaluateSum(op);
        Shape loops = listResultLoops(op, value);
        HostTensor tensor = evaluateInBody(op, getYieldedScalar(op, value));
        return llvm::is_sorted(loops) ? std::move(tensor)
                                      : tensor.transposed(loops);
      })
      .Default([&](auto) { return evaluate(producer->getOperand(0)); });
}

HostTensor evaluateBeside(Value constant, Value other) {
  HostTensor values = evaluate(constant);
  Shape shape = values.shape;
  for (auto [size, full, others] :
       llvm::zip_equal(shape, shapeOf(constant), shapeOf(other)))
    size = others == 1 && ShapedType::isStatic(full) ? full : size;
  return std::move(values).broadcastTo(shape);
}

} // namespace mlir::minmax
