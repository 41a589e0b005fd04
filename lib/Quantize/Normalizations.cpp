#include "Normalizations.h"

#include "Accumulators.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Builders.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::minmax {

using B = ImplicitLocOpBuilder;
using In = ArrayRef<Expr>;

static Value sumRows(B &b, Value input) {
  return reduceRows<SumPoolOp>(b, input, getBodyType(input.getType()));
}

static Value maxRows(B &b, Value input) {
  return reduceRows<MaxPoolOp>(b, input, getElementTypeOrSelf(input));
}

//===----------------------------------------------------------------------===//
// Float forms
//===----------------------------------------------------------------------===//

Value emitExponentials(B &b, SoftmaxOp op, function_ref<Expr(Expr)> finish) {
  Value scores = op.getMask()
                     ? createPointwise<AddOp>(b, op.getInput(), op.getMask())
                     : Value(op.getInput());
  return createMap(b, {scores, maxRows(b, scores)}, [&](In in) {
    return finish(in[0].emit<math::ExpOp>(Value(in[0] - in[1])));
  });
}

Value emitInverseSums(B &b, Value weights) {
  return createMap(b, sumRows(b, weights),
                   [](In in) { return in[0].constant(1) / in[0]; });
}

static Value expandFloatSoftmax(B &b, SoftmaxOp op) {
  Value weights = emitExponentials(b, op, std::identity());
  return createPointwise<MulOp>(b, weights, emitInverseSums(b, weights));
}

static Value expandFloatNorm(B &b, NormOp op) {
  Value input = op.getInput();
  auto length = static_cast<double>(shapeOf(input).back());
  // The deviation is cheaper to compute twice than to store.
  SmallVector<Value> inputs{input};
  if (op.getCentred())
    inputs.push_back(
        createMap(b, sumRows(b, input), [&](In in) { return in[0] / length; }));
  auto deviation = [&](In in) {
    return op.getCentred() ? in[0] - in[1] : in[0];
  };
  Value squares = createMap(b, inputs, [&](In in) {
    Expr d = deviation(in);
    return d * d;
  });
  inputs.push_back(createMap(b, sumRows(b, squares), [&](In in) {
    return in[0].emit<math::RsqrtOp>(
        Value(in[0] / length + op.getEpsilon().convertToDouble()));
  }));
  Value normal =
      createMap(b, inputs, [&](In in) { return deviation(in) * in.back(); });
  return createPointwise<AffineOp>(b, normal, op.getScale(), op.getShift());
}

//===----------------------------------------------------------------------===//
// Integer forms. Every intermediate fits i32, so TOSA's integer profile does.
//===----------------------------------------------------------------------===//

static Expr countLeadingZeros(Expr value) {
  return value.emit<math::CountLeadingZerosOp>(Value(value));
}

static Expr roundingShift(Expr value, int bits) {
  return bits == 0 ? value : (value + (1 << (bits - 1))) >> bits;
}

static Expr divide(Expr dividend, Expr divisor) {
  return dividend.emit<arith::DivSIOp>(Value(dividend), Value(divisor));
}

/// `2^15 * 2^(-gap / 2^bits)`, for `gap >= 0`, to about one part in 5,000.
static Expr emitFallingPower(Expr gap, int bits) {
  constexpr int kOne = 15;
  gap = min(gap, std::ldexp(kOne + 1, bits));
  Expr fraction = gap & ((1 << bits) - 1);
  // The cubic through 2^-f at f = 0, 1/4, 3/4 and 1, in units of 2^-15.
  Expr power = fraction.constant(-1296);
  for (int coefficient : {7580, -22668, 1 << kOne})
    power = roundingShift(power * fraction, bits) + coefficient;
  return power >> (gap >> bits);
}

static Value expandIntegerSoftmax(B &b, SoftmaxOp op) {
  // Scores are held as powers of two, with as many fractional bits as fit.
  SmallVector<Value> operands(op->getOperands());
  double reach = 0;
  for (Value operand : operands)
    reach += double{getParams(operand).scale} * kInt8Codes.span() *
             llvm::numbers::log2e;
  int bits =
      std::clamp(static_cast<int>(std::floor(29 - std::log2(reach))), 0, 15);
  double unit =
      std::max(std::ldexp(llvm::numbers::ln2, -bits), reach * 0x1p-30);
  Value scores;
  for (Value operand : operands) {
    Value term = createWide(b, {operand, splatLike(operand, 1)},
                            splatLike(operand, 0), unit);
    scores = scores ? createPointwise<AddOp>(b, scores, term) : term;
  }

  Value weights = createMap(b, {scores, maxRows(b, scores)}, [&](In in) {
    return emitFallingPower(in[1] - in[0], bits);
  });
  Value shares = createMap(b, {weights, sumRows(b, weights)}, [](In in) {
    return divide(in[0] * (1 << 15) + (in[1] >> 1), in[1]);
  });
  return rescale(b, {shares, 0x1p-15}, op);
}

/// The integer square root, or one more, of `1 <= value < 2^31`.
static Expr emitSquareRoot(Expr value) {
  Expr length = value.constant(32) - countLeadingZeros(value);
  Expr root = value.constant(1) << (length >> 1);
  // The guess is within a factor of 1.5, and each step squares the error.
  for (int step = 0; step < 4; ++step)
    root = (root + divide(value, root)) >> 1;
  return root;
}

static Value expandIntegerNorm(B &b, NormOp op) {
  Uniform params = getParams(op.getInput());
  Value codes = toCodes(b, op.getInput());
  auto length = static_cast<double>(shapeOf(codes).back());

  // Exact deviations, with 2^15 to 2^16 units to an input step.
  double perMean = std::ldexp(1, 15 - std::ilogb(length)),
         perStep = perMean * length;
  Value deviations =
      op.getCentred()
          ? createMap(b, {codes, sumRows(b, codes)},
                      [&](In in) { return in[0] * perStep - in[1] * perMean; })
          : createMap(b, codes, [&](In in) {
              return (in[0] - params.zeroPoint) * perStep;
            });

  // Rows differ widely in size, so each is shifted until the greater of its
  // largest deviation and sqrt(epsilon) has just 12 bits, and 3 after the
  // point.
  constexpr int kBits = 12, kSpareBits = 3;
  double floor =
      std::sqrt(op.getEpsilon().convertToDouble()) / params.scale * perStep;
  double fineFloor = std::nearbyint(std::min(floor * 8, 0x1p30));
  Value magnitudes = createMap(b, deviations, [](In in) {
    return max(in[0], in[0].constant(0) - in[0]);
  });
  Value shifts = createMap(b, maxRows(b, magnitudes), [&](In in) {
    Expr largest = max(in[0], std::floor(fineFloor / 8));
    return max(largest.constant(32 - kBits) - countLeadingZeros(largest), 0);
  });
  Value scaled = createMap(b, {deviations, shifts}, [](In in) {
    return roundingShift(in[0] * (2 << kSpareBits) >> in[1], 1);
  });

  // The squares lose only the bits that their sum has no room for.
  int dropped =
      std::max(static_cast<int>(llvm::Log2_64_Ceil(shapeOf(codes).back())) +
                   2 * kBits - 29,
               0);
  double terms = std::ldexp(length, -dropped);
  Value squares = createMap(b, scaled, [&](In in) {
    return roundingShift(in[0] * in[0], dropped + 2 * kSpareBits);
  });
  Value totals = createMap(b, {sumRows(b, squares), shifts}, [&](In in) {
    // terms * (least / 8)^2, in the order that neither overflows nor rounds to
    // nothing.
    Expr least = in[0].constant(fineFloor) >> in[1], square = least * least;
    double sixteenths = std::nearbyint(terms * 16);
    Expr epsilon = select(square < 0x1p20,
                          roundingShift(min(square, 0x1p20) * sixteenths, 10),
                          (square >> 10) * sixteenths);
    return max(in[0] + epsilon, 1);
  });

  // Each total is raised by a power of 4 until its root has 15 bits.
  Value raises = createMap(b, totals, [](In in) {
    return max(countLeadingZeros(in[0]) - 2, 0) >> 1;
  });
  Value inverses = createMap(b, {totals, raises}, [](In in) {
    return divide(in[0].constant(0x1p29), emitSquareRoot(in[0] << in[1] * 2));
  });

  // `scaled / sqrt(totals)` is the normalized value over sqrt(terms).
  constexpr int kQuotientBits = 18;
  Value normal = createMap(b, {scaled, inverses, raises}, [](In in) {
    return in[0] * in[1] >>
           (in[2].constant(29 + kSpareBits - kQuotientBits) - in[2]);
  });
  double normalUnit = std::ldexp(std::sqrt(terms), -kQuotientBits);
  double normalBound = std::sqrt(length) / normalUnit + 1;

  // Coarsen it, if need be, to leave the scale 13 bits.
  int coarser =
      std::max(static_cast<int>(std::ceil(std::log2(normalBound))) - 16, 0);
  normal = createMap(b, normal,
                     [&](In in) { return roundingShift(in[0], coarser); });
  HostTensor scale = evaluate(op.getScale()), shift = evaluate(op.getShift());
  double bound = Range::of(scale.values).magnitude() * std::sqrt(length) +
                 Range::of(shift.values).magnitude();
  double unit = std::max(bound * 0x1p-30, double{kMinScale});
  auto toUnits = [&](const HostTensor &reals, double factor) {
    std::vector<int32_t> values;
    values.reserve(reals.values.size());
    for (float real : reals.values)
      values.push_back(
          static_cast<int32_t>(std::nearbyint(real * factor / unit)));
    return createConstant(b, reals.shape, values);
  };
  Value product = createPointwise<MulOp>(
      b, normal, toUnits(scale, std::ldexp(normalUnit, coarser)));
  return rescale(
      b, {createPointwise<AddOp>(b, product, toUnits(shift, 1)), unit}, op);
}

Value expandSoftmax(B &b, SoftmaxOp op) {
  return isF32Tensor(op) ? expandFloatSoftmax(b, op)
                         : expandIntegerSoftmax(b, op);
}

Value expandNorm(B &b, NormOp op) {
  if (ShapedType::isDynamic(shapeOf(op).back()))
    return {};
  return isF32Tensor(op) ? expandFloatNorm(b, op) : expandIntegerNorm(b, op);
}

} // namespace mlir::minmax
