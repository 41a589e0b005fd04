// Raising puts a transpose on each side of a convolution. Sinking the one after
// it brings it to the next one, where they cancel.

#include "Simplify.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::minmax {

static void mergePins(PinOp outer, PinOp inner) {
  // Both hold. One may be wider, if it comes from a function with many callers.
  Range first = getRange(inner), second = getRange(outer);
  setRange(inner, first.isEmpty() || second.isEmpty()
                      ? first.join(second)
                      : second.clampedTo(first));
  if (outer.getPerChannel())
    inner.setPerChannelAttr(outer.getPerChannelAttr());
  if (outer.getValueCounts())
    inner.setValueCountsAttr(outer.getValueCountsAttr());
  Shape probes(inner.getProbes().value_or(ArrayRef<int64_t>()));
  llvm::append_range(probes, outer.getProbes().value_or(ArrayRef<int64_t>()));
  if (!probes.empty())
    inner.setProbes(probes);
}

/// Applies `changes`, which are listed last first, to another input.
static Value reapply(ImplicitLocOpBuilder &b, ArrayRef<Operation *> changes,
                     Value value) {
  for (Operation *change : llvm::reverse(changes)) {
    Operation *copy = b.clone(*change);
    copy->setOperand(0, value);
    value = copy->getResult(0);
  }
  return value;
}

/// A change of layout leaves the range alone, so a pin can go before it.
static Value hoistPin(ImplicitLocOpBuilder &b, PinOp pin) {
  SmallVector<Operation *> changes;
  Value source = pin.getInput();
  while (isReshape(source.getDefiningOp()) ||
         source.getDefiningOp<TransposeOp>()) {
    changes.push_back(source.getDefiningOp());
    source = changes.back()->getOperand(0);
  }
  if (auto existing = source.getDefiningOp<PinOp>()) {
    mergePins(pin, existing);
    return pin.getInput();
  }
  return changes.empty()
             ? Value()
             : reapply(b, changes, cloneWith(b, pin, source, shapeOf(source)));
}

//===----------------------------------------------------------------------===//
// Transposes
//===----------------------------------------------------------------------===//

static bool hasLayout(Operation *op) {
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return slice.getDroppedDims().none();
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
    return insert.getSourceType().getRank() == insert.getType().getRank();
  if (auto gather = dyn_cast<GatherOp>(op))
    return typeOf(gather.getIndices()).getRank() == 1;
  return (op->hasTrait<Pointwise>() &&
          llvm::all_of(op->getOperands(), isF32Tensor)) ||
         isa<PadOp, MaxPoolOp, SumPoolOp, tensor::ConcatOp>(op);
}

/// A transpose that `op` could do without. One of a broadcast operand is
/// cheaper than one of the result.
static TransposeOp findTranspose(Operation *op) {
  for (Value operand : op->getOperands()) {
    auto transpose = operand.getDefiningOp<TransposeOp>();
    if (transpose && !isConstant(operand) &&
        (!op->hasTrait<Pointwise>() ||
         shapeOf(operand) == shapeOf(op->getResult(0))))
      return transpose;
  }
  return {};
}

/// Whether more of the ops that the result of `transpose` flows into work along
/// its last axis, as in a transformer's residual stream, than would undo it.
static bool isLayoutWanted(TransposeOp transpose) {
  constexpr size_t kMaxSearch = 256;
  Shape inverse = invertPermutationVector(transpose.getPermutation());
  int64_t votes = 0;
  SetVector<Value> reached;
  reached.insert(transpose);
  for (size_t i = 0; i < std::min(reached.size(), kMaxSearch); ++i) {
    for (Operation *user : reached[i].getUsers()) {
      if (isa<LinearOp, MatmulOp, NormOp, SoftmaxOp>(user))
        ++votes;
      else if (auto next = dyn_cast<TransposeOp>(user))
        votes -= next.getPermutation() == ArrayRef(inverse);
      else if ((isa<PinOp>(user) || isReshape(user) || hasLayout(user)) &&
               isF32Tensor(user->getResult(0)) &&
               shapeOf(user->getResult(0)).take_back() ==
                   shapeOf(transpose).take_back())
        reached.insert(user->getResult(0));
    }
  }
  return votes > 0;
}

/// Whether sinking `transpose` through `op` would make two transposes of one.
static bool wouldSpread(TransposeOp transpose, Operation *op) {
  return !transpose->hasOneUse() ||
         llvm::any_of(op->getOperands(), [](Value operand) {
           return isF32Tensor(operand) && !isConstant(operand) &&
                  !operand.getDefiningOp<TransposeOp>();
         });
}

static Value sinkTranspose(ImplicitLocOpBuilder &b, Operation *op,
                           ArrayRef<int64_t> permutation) {
  Shape inverse = invertPermutationVector(permutation);
  auto undo = [&](const auto &values) {
    return applyPermutation(values, inverse);
  };
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    operands.push_back(
        isF32Tensor(operand) ? createTranspose(b, operand, inverse) : operand);

  Value result;
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    result = tensor::ExtractSliceOp::create(
        b, operands[0], undo(slice.getMixedOffsets()),
        undo(slice.getMixedSizes()), undo(slice.getMixedStrides()));
  else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
    result = tensor::InsertSliceOp::create(
        b, operands[0], operands[1], undo(insert.getMixedOffsets()),
        undo(insert.getMixedSizes()), undo(insert.getMixedStrides()));
  else
    result = cloneWith(b, op, operands, undo(shapeOf(op->getResult(0))));

  Operation *copy = result.getDefiningOp();
  if (isa<MaxPoolOp, SumPoolOp>(op))
    setWindow(copy, undo(getWindow(op)));
  if (auto pad = dyn_cast<PadOp>(copy)) {
    pad.setLow(undo(pad.getLow()));
    pad.setHigh(undo(pad.getHigh()));
  }
  if (auto gather = dyn_cast<GatherOp>(copy))
    gather.setAxis(permutation[gather.getAxis()]);
  if (auto concat = dyn_cast<tensor::ConcatOp>(copy))
    concat.setDim(permutation[concat.getDim()]);
  return createTranspose(b, result, permutation);
}

//===----------------------------------------------------------------------===//
// Reshapes
//===----------------------------------------------------------------------===//

/// The start of a chain of reshapes that ends with the shape it began with.
static Value cancelReshapes(Operation *op) {
  RankedTensorType type = typeOf(op->getResult(0));
  // One dynamic size follows from the number of elements.
  if (type.getNumDynamicDims() > 1)
    return {};
  constexpr int kMaxChain = 8;
  for (int step = 0; isReshape(op) && step < kMaxChain; ++step) {
    if (op->getOperand(0).getType() == type)
      return op->getOperand(0);
    op = op->getOperand(0).getDefiningOp();
  }
  return {};
}

/// Applies a unary op before the reshapes of its input, next to the op
/// that it may fold into.
static Value sinkReshapes(ImplicitLocOpBuilder &b, Operation *op) {
  SmallVector<Operation *> reshapes;
  Value source = op->getOperand(0);
  while (isReshape(source.getDefiningOp()) && source.hasOneUse()) {
    reshapes.push_back(source.getDefiningOp());
    source = reshapes.back()->getOperand(0);
  }
  if (reshapes.empty() || shapeOf(source).empty() ||
      shapeOf(op->getOperand(0)) != shapeOf(op->getResult(0)))
    return {};

  SmallVector<Value> operands{source};
  for (Value operand : op->getOperands().drop_front()) {
    if (!isConstant(operand))
      return {};
    HostTensor constant = evaluate(operand);
    auto count = static_cast<int64_t>(constant.values.size());
    if (!constant.isSplat() &&
        (!constant.isPerChannel() || shapeOf(source).back() != count))
      return {};
    constant.shape.assign(shapeOf(source).size(), 1);
    constant.shape.back() = count;
    operands.push_back(createConstant(b, constant));
  }

  Value result = cloneWith(b, op, operands, shapeOf(source));
  if (TransposeOp transpose = findTranspose(result.getDefiningOp())) {
    Operation *between = result.getDefiningOp();
    result = sinkTranspose(b, between, transpose.getPermutation());
    between->erase();
  }
  return reapply(b, reshapes, result);
}

/// `collapse`, done before the transpose of its input. That needs each group of
/// axes to be together there too.
static Value collapseFirst(ImplicitLocOpBuilder &b,
                           tensor::CollapseShapeOp collapse,
                           TransposeOp transpose) {
  SmallVector<ReassociationIndices> groups = collapse.getReassociationIndices();
  for (ReassociationIndices &group : groups) {
    for (int64_t &axis : group)
      axis = transpose.getPermutation()[axis];
    if (!llvm::equal(
            group, llvm::seq(group.front(), group.front() + llvm::size(group))))
      return {};
  }
  SmallVector<ReassociationIndices> sorted = groups;
  llvm::sort(sorted);
  Shape permutation;
  for (const ReassociationIndices &group : groups)
    permutation.push_back(llvm::find(sorted, group) - sorted.begin());
  return createTranspose(
      b, tensor::CollapseShapeOp::create(b, transpose.getInput(), sorted),
      permutation);
}

/// `expand`, done before the transpose of its input.
static Value expandFirst(ImplicitLocOpBuilder &b, tensor::ExpandShapeOp expand,
                         TransposeOp transpose) {
  SmallVector<ReassociationIndices> groups =
      applyPermutation(expand.getReassociationIndices(),
                       invertPermutationVector(transpose.getPermutation()));
  Shape order;
  for (ReassociationIndices &group : groups)
    for (int64_t &axis : group)
      order.push_back(std::exchange(axis, static_cast<int64_t>(order.size())));
  Value expanded = tensor::ExpandShapeOp::create(
      b, typeOf(expand).clone(applyPermutation(shapeOf(expand), order)),
      transpose.getInput(), groups,
      applyPermutation(expand.getMixedOutputShape(), order));
  return createTranspose(b, expanded, invertPermutationVector(order));
}

/// Merges `op` with the transpose before it, even across a reshape, as where an
/// image becomes a sequence of patches.
static Value mergeTransposes(ImplicitLocOpBuilder &b, TransposeOp op) {
  Value input = op.getInput();
  Operation *reshape = input.getDefiningOp();
  if (isReshape(reshape) && input.hasOneUse()) {
    auto inner = reshape->getOperand(0).getDefiningOp<TransposeOp>();
    if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(reshape);
        collapse && inner)
      input = collapseFirst(b, collapse, inner);
    if (auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape); expand && inner)
      input = expandFirst(b, expand, inner);
  }
  if (!input || (input == op.getInput() && !input.getDefiningOp<TransposeOp>()))
    return {};
  return createTranspose(b, input, op.getPermutation());
}

Value sinkLayoutChange(ImplicitLocOpBuilder &b, Operation *op) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return mergeTransposes(b, transpose);
  if (isReshape(op))
    return cancelReshapes(op);
  if (auto pin = dyn_cast<PinOp>(op))
    return hoistPin(b, pin);
  if (!hasLayout(op))
    return {};
  if (TransposeOp transpose = findTranspose(op))
    return wouldSpread(transpose, op) && isLayoutWanted(transpose)
               ? Value()
               : sinkTranspose(b, op, transpose.getPermutation());
  if (isa<AffineOp, ClampOp, MapOp>(op))
    return sinkReshapes(b, op);
  return {};
}

} // namespace mlir::minmax
