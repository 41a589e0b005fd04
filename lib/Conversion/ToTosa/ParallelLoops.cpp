// What raising leaves of linalg: fills, broadcasts, masks and lookups.

#include "Lowerings.h"

#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::minmax {
namespace {

/// Turns each scalar of the body into a tensor with one axis per loop.
class BodyLowering {
public:
  BodyLowering(TosaBuilder &b, linalg::LinalgOp op, const Coverage &coverage)
      : b(b), op(op), coverage(coverage), loops(op.getStaticLoopRanges()) {}

  Value lower(Value scalar) {
    if (auto known = tensors.find(scalar); known != tensors.end())
      return known->second;
    Value tensor = lowerAnew(scalar);
    return tensors[scalar] = tensor;
  }

private:
  Value lowerAnew(Value scalar) {
    // TOSA's float division is not exact, which would move a resize's indices.
    if (Value constant = fold(scalar))
      return constant;
    if (scalar.getParentBlock() == op.getBlock() && isa<BlockArgument>(scalar))
      return lowerOperand(
          *op.getMatchingOpOperand(cast<BlockArgument>(scalar)));
    Operation *producer = scalar.getDefiningOp();
    if (auto extract = dyn_cast_if_present<tensor::ExtractOp>(producer))
      return lowerLookup(extract);
    if (!producer || producer->getNumResults() != 1 ||
        isa<linalg::IndexOp, tensor::DimOp>(producer))
      return b.refuse("its body uses a scalar argument or a dynamic size");
    SmallVector<Value> operands;
    for (Value operand : producer->getOperands())
      if (!operands.emplace_back(lower(operand)))
        return {};
    return lowerScalar(b, producer, operands, loops.size());
  }

  Value fold(Value scalar) {
    constexpr double kExactIntegers = 0x1p24;
    Type element = getTosaElement(scalar.getType());
    if (!(element.isF32() || element.isInteger(32)) ||
        !isConstantInBody(op, scalar))
      return {};
    HostTensor constant = evaluateInBody(op, scalar);
    if (element.isF32())
      return createConstant(b, constant);
    if (!(Range::of(constant.values).magnitude() < kExactIntegers))
      return {};
    return createConstant(
        b, constant.shape,
        std::vector<int32_t>(constant.values.begin(), constant.values.end()));
  }

  /// Rearranges `tensor`, whose axes follow the loops `order`, to follow all.
  Value spreadOverLoops(Value tensor, ArrayRef<int64_t> order) {
    Shape shape(loops.size(), 1);
    for (auto [loop, size] : llvm::zip_equal(order, shapeOf(tensor)))
      shape[loop] = size;
    Shape axes = llvm::to_vector(llvm::seq<int64_t>(typeOf(tensor).getRank()));
    llvm::sort(axes, [&](int64_t x, int64_t y) { return order[x] < order[y]; });
    return b.reshape(b.transpose(tensor, axes), shape);
  }

  Value lowerOperand(OpOperand &operand) {
    if (op.isScalar(&operand))
      return lower(operand.get());
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return b.refuse("it indexes an operand by more than plain loops");
    Value tensor = operand.get();
    Shape order, shape;
    for (auto [axis, index] : llvm::enumerate(map.getResults())) {
      if (auto loop = dyn_cast<AffineDimExpr>(index)) {
        order.push_back(loop.getPosition());
        shape.push_back(shapeOf(tensor)[axis]);
      } else {
        tensor = b.slice(tensor, axis, 0, 1);
      }
    }
    return spreadOverLoops(b.reshape(tensor, shape), order);
  }

  /// GATHER picks rows. The axes that the lookup copies whole make up a row,
  /// and the indices of the others its number.
  Value lowerLookup(tensor::ExtractOp extract) {
    Value table = extract.getTensor();
    Shape picked, copied, copiedLoops;
    Value row = b.splat(Shape(loops.size(), 1), b.getI32Type(), 0);
    for (auto [axis, size] : llvm::enumerate(shapeOf(table))) {
      if (std::optional<int64_t> loop =
              coverage.findLoopAlong(extract, static_cast<int64_t>(axis));
          loop && !llvm::is_contained(copiedLoops, *loop)) {
        copied.push_back(static_cast<int64_t>(axis));
        copiedLoops.push_back(*loop);
        continue;
      }
      Value index = lower(extract.getIndices()[axis]);
      if (!index || ShapedType::isDynamic(size))
        return b.refuse("it looks up along an axis of dynamic size");
      Value length = b.scalarLike(row, static_cast<double>(size));
      row = picked.empty() ? index : b.add(b.multiply(row, length), index);
      picked.push_back(static_cast<int64_t>(axis));
    }

    Shape order, shape;
    for (auto [loop, size] : llvm::enumerate(shapeOf(row))) {
      if (size == 1)
        continue;
      if (llvm::is_contained(copiedLoops, static_cast<int64_t>(loop)))
        return b.refuse("it looks up other rows for each column");
      order.push_back(static_cast<int64_t>(loop));
      shape.push_back(size);
    }
    table = b.transpose(table,
                        llvm::to_vector(llvm::concat<int64_t>(picked, copied)));
    Shape merged{multiplySizes(shapeOf(table).take_front(picked.size()))};
    llvm::append_range(merged, shapeOf(table).drop_front(picked.size()));
    table = b.reshape(table, merged);
    llvm::append_range(order, copiedLoops);
    return spreadOverLoops(b.gather(table, b.reshape(row, shape)), order);
  }

  TosaBuilder &b;
  linalg::LinalgOp op;
  const Coverage &coverage;
  Shape loops;
  DenseMap<Value, Value> tensors;
};

} // namespace

Value lowerParallelLoops(TosaBuilder &b, linalg::LinalgOp op,
                         const Coverage &coverage) {
  // Lowering recurses through the body.
  constexpr size_t kMaxBodyOps = 1024;
  AffineMap map = op.getIndexingMapMatchingResult(op->getResult(0));
  if (op->getNumResults() != 1 || !op.isAllParallelLoops() ||
      !map.isPermutation() || !isMemoryEffectFree(op) ||
      op.getBlock()->getOperations().size() > kMaxBodyOps)
    return b.refuse("it is neither an op that minmax raises nor a function of "
                    "single elements");
  Value byLoop =
      BodyLowering(b, op, coverage).lower(op.getBlock()->back().getOperand(0));
  if (!byLoop)
    return {};
  Shape order;
  for (unsigned axis = 0; axis < map.getNumResults(); ++axis)
    order.push_back(map.getDimPosition(axis));
  return b.broadcast(b.transpose(byLoop, order), shapeOf(op->getResult(0)));
}

} // namespace mlir::minmax
