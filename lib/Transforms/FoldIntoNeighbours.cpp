#include "Simplify.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {

//===----------------------------------------------------------------------===//
// Padding
//===----------------------------------------------------------------------===//

static Value foldPadding(ImplicitLocOpBuilder &b, Operation *op) {
  Value input = unpin(op->getOperand(0));
  Shape permutation =
      llvm::to_vector(llvm::seq<int64_t>(typeOf(input).getRank()));
  if (auto transpose = input.getDefiningOp<TransposeOp>()) {
    permutation = Shape(transpose.getPermutation());
    input = unpin(transpose.getInput());
  }
  auto pad = input.getDefiningOp<PadOp>();
  if (!pad)
    return {};
  float value = pad.getValue().convertToFloat();
  if (isa<MaxPoolOp>(op) ? !(value <= std::numeric_limits<float>::lowest())
                         : value != 0)
    return {};

  Window window = getWindow(op);
  for (auto [axis, source] : llvm::zip_equal(window, permutation)) {
    axis.low += pad.getLow()[source];
    axis.high += pad.getHigh()[source];
    if (axis.size == WindowAxis::kWholeAxis && axis.isPadded())
      return {};
  }
  if (isa<ConvOp>(op) && (window[0].isPadded() || window[3].isPadded()))
    return {};
  op->setOperand(0, createTranspose(b, pad.getInput(), permutation));
  setWindow(op, window);
  return {};
}

//===----------------------------------------------------------------------===//
// Affine ops
//===----------------------------------------------------------------------===//

namespace {
struct Affine {
  HostTensor scale, shift;

  /// Fails on infinities, such as masks, where reordering would make NaNs.
  static std::optional<Affine> of(AffineOp op) {
    if (!isConstant(op.getScale()) || !isConstant(op.getShift()))
      return std::nullopt;
    Affine affine{evaluateBeside(op.getScale(), op.getInput()),
                  evaluateBeside(op.getShift(), op.getInput())};
    if (!affine.scale.isFinite() || !affine.shift.isFinite())
      return std::nullopt;
    return affine;
  }
};
} // namespace

static bool isAll(const HostTensor &tensor, float number) {
  return llvm::all_of(tensor.values, [&](float v) { return v == number; });
}

/// A per-channel constant, laid along the first of `rank` axes.
static HostTensor alongFirstAxis(HostTensor tensor, size_t rank) {
  tensor.shape.assign(rank, 1);
  tensor.shape.front() = static_cast<int64_t>(tensor.values.size());
  return tensor;
}

static Value scaleWeight(ImplicitLocOpBuilder &b, Value weight,
                         const HostTensor &scale) {
  if (isAll(scale, 1))
    return weight;
  size_t rank = shapeOf(weight).size();
  HostTensor factor = alongFirstAxis(scale, rank);
  // Extend the expression over the original weight rather than nest a new one.
  if (auto inner = weight.getDefiningOp<AffineOp>())
    return createAffine(b, inner.getInput(),
                        evaluate(inner.getScale()) * factor,
                        evaluate(inner.getShift()) * factor);
  return createScaled(b, weight, factor);
}

static Value foldIntoLayer(ImplicitLocOpBuilder &b, Operation *layer,
                           const Affine &affine) {
  Value weight = layer->getOperand(1), bias = layer->getOperand(2);
  if (!affine.scale.isPerChannel() || !affine.shift.isPerChannel() ||
      !isConstant(bias) || (!isAll(affine.scale, 1) && !isConstant(weight)))
    return {};
  HostTensor newBias = evaluate(bias) * alongFirstAxis(affine.scale, 1) +
                       alongFirstAxis(affine.shift, 1);
  weight = scaleWeight(b, weight, affine.scale);
  bias = createConstant(b, std::move(newBias).broadcastTo(shapeOf(bias)));
  return cloneWith(b, layer, {layer->getOperand(0), weight, bias},
                   shapeOf(layer->getResult(0)));
}

static Value foldIntoPool(ImplicitLocOpBuilder &b, SumPoolOp pool,
                          const Affine &affine) {
  if (pool.getFactor() || !isAll(affine.shift, 0) ||
      Range::of(affine.scale.values).min < 0)
    return {};
  return cloneWith(b, pool, {pool.getInput(), createConstant(b, affine.scale)},
                   shapeOf(pool));
}

/// Whether `op` silences some scores of a softmax. As a bias it would set a
/// scale.
static bool isMask(AffineOp op, const Affine &affine) {
  constexpr double kSilent = -100;
  Value scores = getPinAfter(op) ? getPinAfter(op).getResult() : op.getResult();
  return Range::of(affine.shift.values).min < kSilent &&
         llvm::any_of(
             scores.getUsers(),
             [](Operation *user) {
               return isa<SoftmaxOp>(user) ||
                      (isa<MaxPoolOp>(user) && reducesRows(user));
             });
}

/// Whether `op` rounds to whole numbers, or makes a mask by comparing.
static bool hasSteps(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  bool makesMask = structured && structured.isAllParallelLoops();
  return containsOp(op, [&](Operation *inner) {
    return isa<math::FloorOp, math::CeilOp, math::RoundOp, math::RoundEvenOp,
               math::TruncOp, arith::FPToSIOp, arith::FPToUIOp, arith::RemFOp,
               tosa::CastOp, tosa::EqualOp, tosa::GreaterOp,
               tosa::GreaterEqualOp>(inner) ||
           (makesMask && isa<arith::CmpFOp>(inner));
  });
}

/// Whether a function with steps would magnify a change in the last bit of
/// `value`.
static bool needsLastBit(Value value) {
  constexpr size_t kMaxSearch = 32;
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t i = 0; i < std::min(reached.size(), kMaxSearch); ++i) {
    for (Operation *user : reached[i].getUsers()) {
      if (hasSteps(user))
        return true;
      if (isa<PinOp, QuantizableOpInterface>(user) &&
          !isa<ConvOp, LinearOp, MatmulOp, SumPoolOp, NormOp, SoftmaxOp>(user))
        reached.insert(user->getResult(0));
    }
  }
  return false;
}

/// One op for both, unless the first adds so much that the sum would lose
/// digits that the two ops keep, or keep those that they drop on purpose.
static Value mergeAffines(ImplicitLocOpBuilder &b, AffineOp inner,
                          const Affine &outer, bool mayRound) {
  constexpr double kMaxShift = 1024;
  std::optional<Affine> first = Affine::of(inner);
  if (!first)
    return {};
  // This is exact, and keeps a division.
  if (isAll(first->shift, 0) && isAll(outer.scale, 1)) {
    SmallVector<Value> operands(inner->getOperands());
    operands[2] = createConstant(b, first->shift + outer.shift);
    return cloneWith(b, inner, operands);
  }
  HostTensor carried = first->shift * outer.scale,
             scale = first->scale * outer.scale;
  bool isTame = llvm::all_of(
      llvm::concat<const float>(std::as_const(first->scale.values),
                                outer.scale.values),
      [](float value) { return value == 0 || std::isnormal(value * value); });
  if (!mayRound || !isTame || Range::of(carried.values).magnitude() > kMaxShift)
    return {};
  return createAffine(b, inner.getInput(), scale, carried + outer.shift);
}

static Value foldAffine(ImplicitLocOpBuilder &b, AffineOp op, bool mayRound) {
  std::optional<Affine> affine = Affine::of(op);
  if (!affine || op.getInput().getType() != op.getType() || isMask(op, *affine))
    return {};
  if (isAll(affine->scale, 1) && isAll(affine->shift, 0))
    return op.getInput();
  auto producer = getSoleProducer<QuantizableOpInterface>(op.getInput());
  if (!producer ||
      (isa<NormOp>(producer) &&
       !llvm::all_of(producer->getOperands().drop_front(), isConstant)))
    return {};
  // A sum of products has no last bit to keep: its order is free.
  if (isa<AffineOp, SumPoolOp>(producer) && needsLastBit(op))
    return {};

  // The result stands for the layer, so it keeps the layer's name.
  b.setLoc(producer.getLoc());
  Value folded =
      TypeSwitch<Operation *, Value>(producer)
          .Case<ConvOp, LinearOp>(
              [&](auto layer) { return foldIntoLayer(b, layer, *affine); })
          .Case([&](SumPoolOp pool) { return foldIntoPool(b, pool, *affine); })
          .Case([&](NormOp norm) {
            return cloneWith(
                b, norm,
                {norm.getInput(),
                 createConstant(b, evaluate(norm.getScale()) * affine->scale),
                 createConstant(b, evaluate(norm.getShift()) * affine->scale +
                                       affine->shift)},
                shapeOf(norm));
          })
          .Case([&](AffineOp inner) {
            return mergeAffines(b, inner, *affine, mayRound);
          })
          .Default(Value());
  if (folded)
    carryRangeOver(op);
  return folded;
}

static Value foldClamp(ImplicitLocOpBuilder &b, ClampOp op) {
  if (op.getMin().isNegInfinity() && op.getMax().isPosInfinity() &&
      !op.getNaNResult())
    return op.getInput();
  auto inner = getSoleProducer<ClampOp>(op.getInput());
  if (!inner)
    return {};
  auto limit = [&](float bound) {
    return std::clamp(bound, op.getMin().convertToFloat(),
                      op.getMax().convertToFloat());
  };
  carryRangeOver(op);
  std::optional<float> nanResult = inner.getNaNResult();
  return createClamp(b, inner.getInput(),
                     limit(inner.getMin().convertToFloat()),
                     limit(inner.getMax().convertToFloat()),
                     nanResult ? limit(*nanResult) : op.getNaNResult());
}

Value foldIntoNeighbour(ImplicitLocOpBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<ConvOp, MaxPoolOp, SumPoolOp>(
          [&](auto) { return foldPadding(b, op); })
      .Case([&](AffineOp affine) {
        return foldAffine(b, affine, /*mayRound=*/false);
      })
      .Case([&](ClampOp clamp) { return foldClamp(b, clamp); })
      .Default(Value());
}

Value foldAndMergeAffines(ImplicitLocOpBuilder &b, Operation *op) {
  auto affine = dyn_cast<AffineOp>(op);
  return affine ? foldAffine(b, affine, /*mayRound=*/true)
                : foldIntoNeighbour(b, op);
}

} // namespace mlir::minmax
