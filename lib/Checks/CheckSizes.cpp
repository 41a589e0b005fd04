#include "Messages.h"
#include "Slices.h"

#include "minmax/Dialect/Coverage.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Shapes.h"
#include "minmax/Dialect/StoredCodes.h"
#include "minmax/Numerics/Uniform.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_CHECKSIZESPASS
#include "minmax/Passes.h.inc"

static constexpr StringLiteral kTooSmall =
                                   "the input is too small for this layer",
                               kTooLong = ", or a 32-bit sum could overflow; a "
                                          "recipe can keep this layer in float";

namespace {
/// Inserts the assertions of one op before it.
class SizeChecker {
public:
  SizeChecker(Operation *op, SymbolicSizes &sizes)
      : op(op), b(op->getLoc(), op), sizes(sizes) {}

  /// Fails, with an error, if no input could pass.
  LogicalResult check();
  /// Adds the arguments and the place to a message of the front end's.
  void explain(cf::AssertOp check);

private:
  Expr sizeOf(Value tensor, size_t axis) {
    return sizes.emitSize(b, tensor, static_cast<int64_t>(axis));
  }
  Expr scalar(OpFoldResult value) { return sizes.emitScalar(b, value); }
  Expr constant(int64_t value) { return scalar(b.getIndexAttr(value)); }
  static Expr compare(arith::CmpIPredicate predicate, Expr lhs, Expr rhs) {
    return lhs.emit<arith::CmpIOp>(predicate, Value(lhs), Value(rhs));
  }
  static Expr isAtMost(Expr lhs, Expr rhs) {
    return compare(arith::CmpIPredicate::sle, lhs, rhs);
  }

  static Expr either(Expr lhs, Expr rhs) {
    return lhs.emit<arith::OrIOp>(Value(lhs), Value(rhs));
  }

  void require(Expr condition, const Twine &fault);
  void requireEqual(Expr lhs, Expr rhs, const Twine &fault) {
    require(compare(arith::CmpIPredicate::eq, lhs, rhs), fault);
  }
  void requireSameSize(Expr lhs, Expr rhs, size_t axis);
  void requireSize(OpFoldResult size) {
    require(isAtMost(constant(0), scalar(size)), kTooSmall);
  }
  /// That `size` is what the type of the result says, if that is static.
  void requireStated(Expr size, size_t axis);

  void checkLoops(linalg::LinalgOp structured);
  void checkAlike(ValueRange operands, bool broadcasts,
                  std::optional<size_t> freeAxis = {});
  void checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole);
  template <typename Op>
  void checkInsert(Op insert);
  void checkCast(tensor::CastOp cast);
  void checkConcat(tensor::ConcatOp concat);
  void checkPad(ArrayRef<OpFoldResult> low, ArrayRef<OpFoldResult> high);
  void checkExpand(tensor::ExpandShapeOp expand);
  void checkReshape(tensor::ReshapeOp reshape);
  void checkWindows();
  void checkLinear();
  void checkMatmul(MatmulOp matmul);

  Operation *op;
  ImplicitLocOpBuilder b;
  SymbolicSizes &sizes;
  bool alwaysFails = false;
};
} // namespace

void SizeChecker::explain(cf::AssertOp check) {
  if (!check.getMsg().ends_with(")"))
    check.setMsg(composeMessage(
        check.getMsg(),
        llvm::to_vector_of<Origin>(sizes.findOrigins(check.getArg())),
        b.getLoc()));
}

void SizeChecker::require(Expr condition, const Twine &fault) {
  if (sizes.proves(condition))
    return;
  if (sizes.refutes(condition) && isa<FunctionOpInterface>(op->getParentOp()) &&
      op->getBlock()->isEntryBlock() && !std::exchange(alwaysFails, true))
    emitError(op->getLoc()) << "this op fails on any input: " << fault;
  auto check = cf::AssertOp::create(b, condition, fault.str());
  explain(check);
  sizes.assume(check);
}

void SizeChecker::requireSameSize(Expr lhs, Expr rhs, size_t axis) {
  std::optional<int64_t> known = getConstantIntValue(Value(rhs));
  if (!known)
    known = getConstantIntValue(Value(lhs));
  requireEqual(lhs, rhs,
               (known ? "expected size " + std::to_string(*known)
                      : "expected equal sizes") +
                   " along axis " + Twine(axis));
}

void SizeChecker::requireStated(Expr size, size_t axis) {
  if (int64_t stated = shapeOf(op->getResult(0))[axis];
      ShapedType::isStatic(stated))
    requireSameSize(size, constant(stated), axis);
}

//===----------------------------------------------------------------------===//
// Upstream ops
//===----------------------------------------------------------------------===//

void SizeChecker::checkLoops(linalg::LinalgOp structured) {
  if (!structured.hasPureTensorSemantics() ||
      (!structured.hasDynamicShape() &&
       structured.hasOnlyProjectedPermutations()))
    return;
  SmallVector<Expr> loopSizes = emitLoopSizes(b, structured, sizes);
  SmallVector<unsigned> reductions;
  structured.getReductionDims(reductions);
  for (OpOperand &operand : op->getOpOperands()) {
    for (auto [axis, index] : llvm::enumerate(
             structured.getMatchingIndexingMap(&operand).getResults())) {
      Expr size = sizeOf(operand.get(), axis);
      if (auto loop = dyn_cast<AffineDimExpr>(index)) {
        requireSameSize(size, loopSizes[loop.getPosition()], axis);
        continue;
      }
      // Other indices are checked one by one, with those of lookups.
      if (!isLinear(index))
        continue;
      // A window must fit at least once, but any other loop may be empty.
      bool isWindow = llvm::any_of(reductions, [&, sum = index](unsigned loop) {
        return sum.isFunctionOfDim(loop);
      });
      Expr isEmpty = constant(0) < 0;
      for (auto [loop, count] : llvm::enumerate(loopSizes)) {
        if (isWindow && index.isFunctionOfDim(loop) &&
            !llvm::is_contained(reductions, loop))
          require(isAtMost(constant(1), count), kTooSmall);
        else
          isEmpty = either(isEmpty, count < 1);
      }
      auto [first, last] = emitIndexBounds(b, index, loopSizes);
      require(either(isAtMost(constant(0), first), isEmpty), kTooSmall);
      require(either(last < size, isEmpty), kTooSmall);
    }
  }
}

/// That tensors of one rank agree in size, but along `freeAxis`.
void SizeChecker::checkAlike(ValueRange operands, bool broadcasts,
                             std::optional<size_t> freeAxis) {
  for (size_t axis = 0; axis < shapeOf(op->getResult(0)).size(); ++axis) {
    Expr common;
    for (Value operand : operands) {
      if (axis == freeAxis || !isa<RankedTensorType>(operand.getType()) ||
          (broadcasts && shapeOf(operand)[axis] == 1))
        continue;
      if (common)
        requireSameSize(sizeOf(operand, axis), common, axis);
      else
        requireStated(common = sizeOf(operand, axis), axis);
    }
  }
}

void SizeChecker::checkSlice(OffsetSizeAndStrideOpInterface slice,
                             Value whole) {
  for (auto [axis, offset, size, stride] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                       slice.getMixedStrides())) {
    requireSize(size);
    Expr first = scalar(offset), count = scalar(size),
         length = sizeOf(whole, axis);
    Expr last = first + (count - 1) * scalar(stride), isEmpty = count < 1;
    // The earlier bounds keep `last` from wrapping.
    SmallVector<Expr> conditions{isAtMost(constant(0), first), first < length};
    conditions.push_back(sizes.proves(constant(0) < scalar(stride))
                             ? isAtMost(count, length)
                             : isAtMost(constant(0), last));
    conditions.push_back(last < length);
    for (Expr isInside : conditions)
      require(either(isInside, isEmpty),
              "a slice lies outside its tensor along axis " + Twine(axis));
  }
}

template <typename Op>
void SizeChecker::checkInsert(Op insert) {
  llvm::SmallBitVector dropped = insert.getDroppedDims();
  size_t own = 0;
  for (auto [axis, size] : llvm::enumerate(insert.getMixedSizes()))
    if (!dropped[axis])
      requireSameSize(sizeOf(insert.getSource(), own++), scalar(size), axis);
  checkSlice(insert, insert.getDest());
}

void SizeChecker::checkCast(tensor::CastOp cast) {
  Value source = cast.getSource();
  if (isa<RankedTensorType>(source.getType()))
    return checkAlike(source, /*broadcasts=*/false);
  int64_t rank = typeOf(cast).getRank();
  requireEqual({b, tensor::RankOp::create(b, source)}, constant(rank),
               "expected rank " + Twine(rank));
  for (int64_t axis = 0; axis < rank; ++axis)
    requireStated({b, tensor::DimOp::create(b, source, axis)}, axis);
}

void SizeChecker::checkConcat(tensor::ConcatOp concat) {
  checkAlike(concat.getInputs(), /*broadcasts=*/false, concat.getDim());
  Expr total = constant(0);
  for (Value part : concat.getInputs())
    total = total + sizeOf(part, concat.getDim());
  requireStated(total, concat.getDim());
}

void SizeChecker::checkPad(ArrayRef<OpFoldResult> low,
                           ArrayRef<OpFoldResult> high) {
  for (auto [axis, before, after] : llvm::enumerate(low, high)) {
    Expr size = sizeOf(op->getOperand(0), axis);
    size = size + scalar(before);
    requireStated(size + scalar(after), axis);
  }
}

static constexpr StringLiteral kOtherCount =
    "a reshape would change the number of elements";

void SizeChecker::checkExpand(tensor::ExpandShapeOp expand) {
  SmallVector<OpFoldResult> shape = expand.getMixedOutputShape();
  for (auto [axis, group] : llvm::enumerate(expand.getReassociationIndices())) {
    Expr product = constant(1);
    for (int64_t member : group) {
      requireSize(shape[member]);
      product = product * scalar(shape[member]);
    }
    requireEqual(product, sizeOf(expand.getSrc(), axis), kOtherCount);
  }
}

void SizeChecker::checkReshape(tensor::ReshapeOp reshape) {
  Expr before = constant(1), after = before;
  for (size_t axis = 0; axis < shapeOf(reshape.getSource()).size(); ++axis)
    before = before * sizeOf(reshape.getSource(), axis);
  for (int64_t axis = 0; axis < typeOf(reshape).getRank(); ++axis) {
    Expr given(b, b.createOrFold<tensor::ExtractOp>(reshape.getShape(),
                                                    Value(constant(axis))));
    Expr size = scalar(Value(given.to(b.getIndexType())));
    requireSize(Value(size));
    requireStated(size, axis);
    after = after * size;
  }
  requireEqual(after, before, kOtherCount);
}

//===----------------------------------------------------------------------===//
// minmax ops
//===----------------------------------------------------------------------===//

void SizeChecker::checkWindows() {
  Window window = getWindow(op);
  if (isa<ConvOp>(op))
    window.pop_back();
  for (auto [axis, w, stated] : llvm::enumerate(
           window, shapeOf(op->getResult(0)).take_front(window.size()))) {
    Expr length = sizeOf(op->getOperand(0), axis);
    if (w.isTrivial())
      requireStated(length, axis);
    else if (w.size != WindowAxis::kWholeAxis)
      require(isAtMost(constant((std::max<int64_t>(stated, 1) - 1) * w.stride +
                                w.extent() - w.low - w.high),
                       length),
              kTooSmall);
  }
}

void SizeChecker::checkLinear() {
  Value input = op->getOperand(0);
  size_t last = shapeOf(input).size() - 1;
  checkAlike(input, /*broadcasts=*/false, last);
  requireSameSize(sizeOf(input, last), constant(shapeOf(op->getOperand(1))[1]),
                  last);
}

/// How far a byte of `operand` can lie from its zero point; 0 for floats.
static int64_t findReach(Value operand) {
  if (auto round = operand.getDefiningOp<RoundOp>())
    return isa<IntegerType>(round.getFormat()) ? kInt8Codes.span() : 0;
  auto type =
      dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(operand));
  if (!type || type.getStorageTypeIntegralWidth() > 8)
    return isQuantized(operand.getType()) ? kInt8Codes.span() : 0;
  int64_t zeroPoint = type.getZeroPoint() - getStorageOffset(type);
  return std::max(kInt8Codes.max - zeroPoint, zeroPoint - kInt8Codes.min);
}

void SizeChecker::checkMatmul(MatmulOp matmul) {
  Value lhs = matmul.getLhs(), rhs = matmul.getRhs();
  size_t last = shapeOf(lhs).size() - 1;
  checkAlike(lhs, /*broadcasts=*/false, last);
  checkAlike(rhs, /*broadcasts=*/false, last - 1);
  for (size_t axis = 0; axis + 1 < last; ++axis)
    requireSameSize(sizeOf(rhs, axis), sizeOf(lhs, axis), axis);
  Expr depth = sizeOf(lhs, last);
  requireSameSize(sizeOf(rhs, last - 1), depth, last - 1);

  // A float-to-float matmul that is known to be too long multiplies floats.
  int64_t greatest = findReach(lhs) * findReach(rhs);
  if (greatest != 0 && (!isF32Tensor(matmul) || typeOf(lhs).isDynamicDim(last)))
    require(isAtMost(depth, constant(INT32_MAX / greatest)),
            "expected at most " + Twine(INT32_MAX / greatest) +
                " products for each output" + kTooLong);
}

LogicalResult SizeChecker::check() {
  if (auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(op)) {
    b.setInsertionPoint(op->getParentOp());
    checkInsert(insert);
  }
  if (op->getNumResults() == 0 ||
      !isa<RankedTensorType>(op->getResult(0).getType()) ||
      (!isa<tensor::CastOp>(op) &&
       llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>)))
    return success();
  // The verifiers have seen to most of what is static.
  auto isStatic = [](Type type) {
    return isa<ShapedType>(type) && cast<ShapedType>(type).hasStaticShape();
  };
  if (llvm::all_of(op->getOperandTypes(), isStatic) &&
      !isa<linalg::LinalgOp, MatmulOp, SoftmaxOp, NormOp, tensor::ReshapeOp>(
          op))
    return success();

  TypeSwitch<Operation *>(op)
      .Case([&](linalg::LinalgOp structured) { checkLoops(structured); })
      .Case<tensor::EmptyOp, tensor::GenerateOp, tensor::SplatOp>([&](auto) {
        for (Value size : op->getOperands().take_back(
                 typeOf(op->getResult(0)).getNumDynamicDims()))
          requireSize(size);
      })
      .Case([&](tensor::CastOp cast) { checkCast(cast); })
      .Case<bufferization::MaterializeInDestinationOp, linalg::SoftmaxOp>(
          [&](auto) { checkAlike(op->getOperands(), /*broadcasts=*/false); })
      .Case([&](tensor::ExtractSliceOp slice) {
        checkSlice(slice, slice.getSource());
      })
      .Case([&](tensor::InsertSliceOp insert) { checkInsert(insert); })
      .Case([&](tensor::ConcatOp concat) { checkConcat(concat); })
      .Case([&](tensor::PadOp pad) {
        checkPad(pad.getMixedLowPad(), pad.getMixedHighPad());
      })
      .Case([&](tensor::ExpandShapeOp expand) { checkExpand(expand); })
      .Case([&](tensor::ReshapeOp reshape) { checkReshape(reshape); })
      .Case([&](PadOp pad) {
        checkPad(getAsIndexOpFoldResult(b.getContext(), pad.getLow()),
                 getAsIndexOpFoldResult(b.getContext(), pad.getHigh()));
      })
      .Case<ConvOp, MaxPoolOp, SumPoolOp>([&](auto) { checkWindows(); })
      .Case<LinearOp, GroupedLinearOp>([&](auto) { checkLinear(); })
      .Case([&](MatmulOp matmul) { checkMatmul(matmul); })
      .Case<SoftmaxOp, NormOp>([&](auto) {
        checkAlike(op->getOperands(), /*broadcasts=*/true);
        Value input = op->getOperand(0);
        if (isQuantized(input.getType()))
          require(isAtMost(sizeOf(input, shapeOf(input).size() - 1),
                           constant(kMaxRowLength)),
                  "expected rows of at most " + Twine(kMaxRowLength) +
                      " elements" + kTooLong);
      })
      .Default([&](auto) {
        if (op->hasTrait<Pointwise>() || op->hasTrait<OpTrait::Elementwise>())
          checkAlike(op->getOperands(), op->hasTrait<Pointwise>());
      });
  return failure(alwaysFails);
}

namespace {
struct CheckSizes : impl::CheckSizesPassBase<CheckSizes> {
  void runOnOperation() override {
    sliceNegativePads(getOperation());
    fillSlicedTensors(getOperation());
    SmallVector<Operation *> proved;
    auto visit = [&](Operation *op, SymbolicSizes &sizes) {
      SizeChecker checker(op, sizes);
      auto check = dyn_cast<cf::AssertOp>(op);
      if (check && sizes.proves(check.getArg()))
        proved.push_back(check);
      else if (check)
        checker.explain(check);
      else if (failed(checker.check()))
        signalPassFailure();
      dropEmptySlices(op, sizes);
    };
    SymbolicSizes::walk(getOperation(), visit);
    for (Operation *check : proved)
      check->erase();
    eraseDeadOps(getOperation());
  }
};
} // namespace

} // namespace mlir::minmax
