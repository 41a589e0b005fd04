#include "Messages.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Coverage.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Dialect/Shapes.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_CHECKINDICESPASS
#include "minmax/Passes.h.inc"

using B = ImplicitLocOpBuilder;
using Predicate = arith::CmpIPredicate;

//===----------------------------------------------------------------------===//
// What needs no check
//===----------------------------------------------------------------------===//

static ConstantIntRanges inferRange(Value scalar, int depth = 6) {
  unsigned width = ConstantIntRanges::getStorageBitwidth(scalar.getType());
  ConstantIntRanges range = ConstantIntRanges::maxRange(width);
  if (auto index = scalar.getDefiningOp<linalg::IndexOp>()) {
    int64_t count = cast<linalg::LinalgOp>(index->getParentOp())
                        .getStaticLoopRanges()[index.getDim()];
    return count > 0 ? ConstantIntRanges::range(APInt(width, 0),
                                                APInt(width, count - 1),
                                                /*isSigned=*/true)
                     : range;
  }
  auto op = scalar.getDefiningOp<InferIntRangeInterface>();
  if (!op || depth == 0 || !llvm::all_of(op->getOperandTypes(), [](Type type) {
        return type.isIntOrIndex();
      }))
    return range;
  op.inferResultRanges(llvm::map_to_vector(op->getOperands(),
                                           [&](Value operand) {
                                             return inferRange(operand,
                                                               depth - 1);
                                           }),
                       [&](Value result, const ConstantIntRanges &inferred) {
                         if (result == scalar)
                           range = inferred;
                       });
  return range;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

/// The integer arguments that `values` are computed from.
static SmallVector<Origin> findArguments(ValueRange values) {
  constexpr size_t kMaxSearch = 64;
  SmallVector<Origin> origins;
  SetVector<Value> reached(values.begin(), values.end());
  for (size_t i = 0; i < std::min(reached.size(), kMaxSearch); ++i) {
    Operation *producer = reached[i].getDefiningOp();
    if (!getElementTypeOrSelf(reached[i]).isIntOrIndex() ||
        isa_and_present<tensor::DimOp>(producer))
      continue;
    if (producer)
      reached.insert_range(producer->getOperands());
    else
      origins.emplace_back(cast<BlockArgument>(reached[i]), std::nullopt);
  }
  return origins;
}

/// Asserts `holds` at each point of some loops, which index `inputs` by `maps`.
static void assertEverywhere(B &b, ArrayRef<OpFoldResult> loopSizes,
                             SmallVector<Value> inputs,
                             SmallVector<AffineMap> maps, const Twine &fault,
                             function_ref<Value(B &, ValueRange)> holds) {
  std::string message =
      composeMessage(fault, findArguments(inputs), b.getLoc());
  // Linalg takes the size of a loop from an operand, which need not be read.
  size_t count = loopSizes.size();
  for (auto [loop, size] : llvm::enumerate(loopSizes)) {
    inputs.push_back(tensor::EmptyOp::create(b, ArrayRef(size), b.getI1Type()));
    maps.push_back(AffineMap::get(count, 0, b.getAffineDimExpr(loop)));
  }
  maps.push_back(AffineMap::get(count, 0, b.getContext()));
  Value yes = arith::ConstantOp::create(b, b.getBoolAttr(true));
  Value start =
      linalg::FillOp::create(
          b, yes, Value(tensor::EmptyOp::create(b, Shape(), b.getI1Type())))
          .getResult(0);
  auto all = linalg::GenericOp::create(
      b, start.getType(), inputs, start, maps,
      SmallVector<utils::IteratorType>(count, utils::IteratorType::reduction),
      [&](OpBuilder &builder, Location loc, ValueRange elements) {
        B inner(loc, builder);
        Value here = holds(inner, elements);
        linalg::YieldOp::create(
            inner, Value(arith::AndIOp::create(inner, elements.back(), here)));
      });
  cf::AssertOp::create(
      b, tensor::ExtractOp::create(b, all.getResult(0), ValueRange()), message);
}

/// The part of a linalg body that `condition` depends on, if that can run
/// before the op.
static std::optional<SetVector<Value>> findSlice(linalg::LinalgOp op,
                                                 Value condition) {
  SetVector<Value> slice;
  slice.insert(condition);
  for (size_t i = 0; i < slice.size(); ++i) {
    Value value = slice[i];
    Operation *producer = value.getDefiningOp();
    if (value.getParentBlock() != op.getBlock())
      continue;
    if (producer
            ? producer->getNumRegions() != 0 || !isMemoryEffectFree(producer)
            : op.isDpsInit(op.getMatchingOpOperand(cast<BlockArgument>(value))))
      return std::nullopt;
    if (producer)
      slice.insert_range(producer->getOperands());
  }
  return slice;
}

/// Asserts a condition of the body of `op` in loops before it: only those along
/// which the condition varies.
static LogicalResult hoist(linalg::LinalgOp op, Value condition,
                           const Twine &fault) {
  std::optional<SetVector<Value>> slice = findSlice(op, condition);
  if (!slice)
    return failure();
  SmallVector<Value> elements, inputs;
  SmallVector<AffineMap> maps;
  SmallVector<AffineMap> varying;
  for (Value value : *slice) {
    if (value.getParentBlock() != op.getBlock())
      continue;
    if (auto index = value.getDefiningOp<linalg::IndexOp>())
      varying.push_back(
          AffineMap::get(op.getNumLoops(), 0,
                         getAffineDimExpr(index.getDim(), op.getContext())));
    if (auto element = dyn_cast<BlockArgument>(value)) {
      OpOperand *input = op.getMatchingOpOperand(element);
      elements.push_back(element);
      inputs.push_back(input->get());
      varying.push_back(maps.emplace_back(op.getMatchingIndexingMap(input)));
    }
  }
  llvm::SmallBitVector unused =
      varying.empty() ? llvm::SmallBitVector(op.getNumLoops(), true)
                      : getUnusedDimsBitVector(varying);
  for (AffineMap &map : maps)
    map = compressDims(map, unused);

  B b(condition.getLoc(), op);
  SmallVector<OpFoldResult> loopSizes;
  Shape renumbered;
  for (auto [loop, range] :
       llvm::enumerate(op.createLoopRanges(b, b.getLoc()))) {
    renumbered.push_back(static_cast<int64_t>(loopSizes.size()));
    if (!unused[loop])
      loopSizes.push_back(range.size);
  }
  assertEverywhere(
      b, loopSizes, inputs, maps, fault, [&](B &inner, ValueRange arguments) {
        IRMapping copies;
        copies.map(elements, arguments);
        for (Operation &scalar : *op.getBlock()) {
          if (llvm::none_of(scalar.getResults(), [&](Value result) {
                return slice->contains(result);
              }))
            continue;
          if (auto index =
                  dyn_cast<linalg::IndexOp>(inner.clone(scalar, copies)))
            index.setDim(renumbered[index.getDim()]);
        }
        return copies.lookupOrDefault(condition);
      });
  return success();
}

/// Asserts `condition`, which was emitted just before `op`.
static void require(Operation *op, Value condition, const Twine &fault) {
  auto parent = dyn_cast<linalg::LinalgOp>(op->getParentOp());
  if (parent && parent.hasPureTensorSemantics() &&
      succeeded(hoist(parent, condition, fault)))
    return;
  B b(op->getLoc(), op);
  cf::AssertOp::create(
      b, condition,
      composeMessage(fault, findArguments(condition), b.getLoc()));
}

static std::string describeBounds(int64_t size) {
  return "index out of bounds" +
         (size > 0 ? ": expected 0 to " + std::to_string(size - 1) : "");
}

static void checkGather(GatherOp op) {
  if (readIndices(op))
    return;
  B b(op.getLoc(), op);
  int64_t axis = op.getAxisAttr().getInt();
  Value size = b.createOrFold<tensor::DimOp>(op.getInput(), axis),
        indices = op.getIndices();
  assertEverywhere(b, tensor::getMixedSizes(b, b.getLoc(), indices), {indices},
                   {b.getMultiDimIdentityMap(shapeOf(indices).size())},
                   describeBounds(shapeOf(op.getInput())[axis]),
                   [&](B &inner, ValueRange elements) {
                     return arith::CmpIOp::create(
                         inner, Predicate::ult,
                         Expr(inner, elements.front()).to(b.getIndexType()),
                         size);
                   });
}

/// Of a `tensor.extract` or `tensor.insert`.
static void checkAccess(Operation *op, Value tensor, ValueRange indices,
                        const Coverage &coverage) {
  for (auto [position, index, size] :
       llvm::enumerate(indices, shapeOf(tensor))) {
    auto axis = static_cast<int64_t>(position);
    auto read = dyn_cast<tensor::ExtractOp>(op);
    if ((read && coverage.findLoopAlong(read, axis)) ||
        (size > 0 && inferRange(index).umax().ult(size)))
      continue;
    // Outside the loop if it can be, where it resolves to the arguments' sizes.
    B early(op->getLoc(), op->getContext());
    early.setInsertionPointAfterValue(tensor);
    Value length = early.createOrFold<tensor::DimOp>(tensor, axis);
    B b(op->getLoc(), op);
    require(op, arith::CmpIOp::create(b, Predicate::ult, index, length),
            describeBounds(size));
  }
}

/// Of indexing maps whose bounds `minmax-check-sizes` cannot tell.
static void checkMaps(linalg::LinalgOp op) {
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (unsigned axis = 0; axis < map.getNumResults(); ++axis) {
      if (isLinear(map.getResult(axis)) || !op.hasPureTensorSemantics())
        continue;
      B b(op.getLoc(), op);
      Value length = b.createOrFold<tensor::DimOp>(operand.get(), axis);
      b.setInsertionPoint(op.getBlock()->getTerminator());
      SmallVector<OpFoldResult> loops;
      for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
        loops.push_back(Value(linalg::IndexOp::create(b, loop)));
      Value index = affine::makeComposedAffineApply(b, b.getLoc(),
                                                    map.getSubMap(axis), loops);
      require(op.getBlock()->getTerminator(),
              arith::CmpIOp::create(b, Predicate::ult, index, length),
              describeBounds(shapeOf(operand.get())[axis]));
    }
  }
}

static void checkAxis(tensor::DimOp op) {
  if (op.getConstantIndex())
    return;
  B b(op.getLoc(), op);
  Value rank = b.createOrFold<tensor::RankOp>(op.getSource());
  require(op, arith::CmpIOp::create(b, Predicate::ult, op.getIndex(), rank),
          "the tensor has no such axis");
}

static void checkDivisors(affine::AffineApplyOp op) {
  AffineMap map = op.getMap();
  map.getResult(0).walk([&](AffineExpr part) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(part);
    if (!binary ||
        llvm::is_contained({AffineExprKind::Add, AffineExprKind::Mul},
                           part.getKind()) ||
        isa<AffineConstantExpr>(binary.getRHS()))
      return;
    B b(op.getLoc(), op);
    Expr divisor(b, affine::AffineApplyOp::create(
                        b,
                        AffineMap::get(map.getNumDims(), map.getNumSymbols(),
                                       binary.getRHS()),
                        op.getOperands()));
    require(op, divisor.constant(0) < divisor, "expected a divisor above 0");
  });
}

/// Processors trap on a divisor of 0, and on the least integer over -1.
static void checkDivision(Operation *op) {
  B b(op->getLoc(), op);
  Expr dividend(b, op->getOperand(0)), divisor(b, op->getOperand(1));
  if (!divisor.getType().isIntOrIndex())
    return;
  ConstantIntRanges range = inferRange(divisor);
  auto differs = [&](Expr value, const APInt &other) {
    return value.emit<arith::CmpIOp>(
        Predicate::ne, Value(value),
        Value(arith::ConstantOp::create(
            b, b.getIntegerAttr(value.getType(), other))));
  };
  unsigned width = range.umin().getBitWidth();
  if (range.umin().isZero())
    require(op, differs(divisor, APInt::getZero(width)),
            "integer division by zero");
  if (range.umax().isAllOnes() &&
      !isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp>(op)) {
    Value isAboveLeast = differs(dividend, APInt::getSignedMinValue(width));
    require(op,
            arith::OrIOp::create(b, isAboveLeast,
                                 differs(divisor, APInt::getAllOnes(width))),
            "integer division overflows");
  }
}

namespace {
struct CheckIndices : impl::CheckIndicesPassBase<CheckIndices> {
  void runOnOperation() override {
    Coverage coverage(getOperation());
    // In order, so that a check may itself read and divide as the op does.
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops) {
      if (auto gather = dyn_cast<GatherOp>(op))
        checkGather(gather);
      else if (auto read = dyn_cast<tensor::ExtractOp>(op))
        checkAccess(op, read.getTensor(), read.getIndices(), coverage);
      else if (auto write = dyn_cast<tensor::InsertOp>(op))
        checkAccess(op, write.getDest(), write.getIndices(), coverage);
      else if (auto structured = dyn_cast<linalg::LinalgOp>(op))
        checkMaps(structured);
      else if (auto dim = dyn_cast<tensor::DimOp>(op))
        checkAxis(dim);
      else if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
        checkDivisors(apply);
      else if (dividesIntegers(op) && !isa<MapOp>(op->getParentOp()))
        checkDivision(op);
    }
    eraseDeadOps(getOperation());
  }
};
} // namespace

} // namespace mlir::minmax
