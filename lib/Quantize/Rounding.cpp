// Only adds, multiplies, comparisons and a reciprocal are used, so that TOSA
// can compute the same codes.

#include "Rounding.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Interpreter/Evaluator.h"

#include <numeric>

namespace mlir::minmax {

using B = ImplicitLocOpBuilder;
using In = ArrayRef<Expr>;

std::optional<Rounding> Rounding::of(Value rounded) {
  Operation *op = rounded.getDefiningOp();
  if (!isa_and_present<quant::QuantizeCastOp, RoundOp>(op) ||
      !isF32Tensor(op->getOperand(0)))
    return std::nullopt;
  Rounding rounding;
  rounding.real = op->getOperand(0);
  if (auto round = dyn_cast<RoundOp>(op)) {
    rounding.format =
        getFormat(round.getFormat(), round.getSymmetric()).value_or(Format());
    rounding.axes = Shape(round.getAxes().value_or(ArrayRef<int64_t>()));
    rounding.run = static_cast<int64_t>(round.getGroupSize().value_or(0));
    if (round.getScale() && !isConstant(round.getScale()))
      return std::nullopt;
    if (round.getScale())
      for (float scale : evaluate(round.getScale()).values)
        rounding.allParams.push_back({scale, 0, kInt8Codes});
    return rounding;
  }
  auto type = cast<quant::QuantizedType>(getElementTypeOrSelf(rounded));
  auto channels = dyn_cast<quant::UniformQuantizedPerAxisType>(type);
  rounding.allParams = listParams(type);
  if (rounding.allParams.empty() ||
      isa<quant::UniformQuantizedSubChannelType>(type) ||
      (channels &&
       channels.getQuantizedDimension() != typeOf(rounded).getRank() - 1))
    return std::nullopt;
  rounding.format.bits = static_cast<int>(type.getStorageTypeIntegralWidth());
  return rounding;
}

int64_t Rounding::getRun(int64_t axis) const {
  bool isLast = axis == typeOf(real).getRank() - 1;
  if (isDynamic())
    return !llvm::is_contained(axes, axis) ? 1 : isLast ? run : 0;
  int64_t common = 0;
  for (size_t i = 1; isLast && i < allParams.size(); ++i)
    if (allParams[i].scale != allParams[i - 1].scale ||
        allParams[i].zeroPoint != allParams[i - 1].zeroPoint)
      common = std::gcd(common, static_cast<int64_t>(i));
  return common;
}

bool Rounding::treatsRowsAlike() const {
  return axes.size() <= 1 || axes.size() == shapeOf(real).size();
}

//===----------------------------------------------------------------------===//
// One element
//===----------------------------------------------------------------------===//

static Expr roundToMultiple(Expr value, double step) {
  return (value + kRoundingBias * step) - kRoundingBias * step;
}

/// `round(steps) + zero`, saturated. NaN gives the lowest code.
static Expr emitCode(Expr steps, Expr zero, Codes codes) {
  constexpr double kBeyondAnyCode = 0x1p17;
  steps = min(max(steps.constant(-kBeyondAnyCode), steps), kBeyondAnyCode);
  Expr code =
      roundToMultiple(steps, 1).to(getElementTypeOrSelf(zero.getType()));
  return min(max(code + zero, codes.min), codes.max);
}

static Expr emitFloat8(Expr value, Float8 type) {
  value = min(max(value, -type.largest), type.largest);
  // Veltkamp's splitting keeps the leading bits, and takes ties to even.
  Expr spread = value * (std::ldexp(1, 23 - type.mantissaBits) + 1);
  Expr normal = spread - (spread - value);
  Expr subnormal =
      roundToMultiple(value, std::ldexp(type.leastNormal, -type.mantissaBits));
  return select(max(value, value * -1) < type.leastNormal, subnormal, normal);
}

//===----------------------------------------------------------------------===//
// Parameters
//===----------------------------------------------------------------------===//

Rounding::Parameters Rounding::getStatic(B &b, size_t rank,
                                         int64_t groupSize) const {
  std::vector<float> scales, inverses;
  std::vector<int32_t> zeros;
  size_t step = getRun(typeOf(real).getRank() - 1) == 0
                    ? allParams.size()
                    : std::max<size_t>(groupSize, 1);
  for (size_t i = 0; i < allParams.size(); i += step) {
    scales.push_back(allParams[i].scale);
    inverses.push_back(allParams[i].inverseScale());
    zeros.push_back(allParams[i].zeroPoint);
  }
  Shape shape(rank, 1);
  if (scales.size() > 1)
    shape[rank - (groupSize == 0 ? 1 : 2)] =
        static_cast<int64_t>(scales.size());
  return {createConstant(b, shape, scales), createConstant(b, shape, inverses),
          createConstant(b, shape, zeros)};
}

static Value findGreatest(B &b, Value values, ArrayRef<int64_t> axes) {
  // The last axis goes first and alone, since that has a quick kernel.
  if (axes.size() > 1 && axes.back() == typeOf(values).getRank() - 1)
    values = findGreatest(b, values, axes.consume_back());
  return reduceAxes<MaxPoolOp>(b, values, axes, b.getF32Type());
}

Rounding::Parameters Rounding::measure(B &b, Value values,
                                       ArrayRef<int64_t> over) const {
  Codes codes = format.getCodes();
  double steps = format.isFloat8()       ? double{format.getFloat8().largest}
                 : format.hasZeroPoint() ? codes.span()
                                         : codes.max;
  // How far the values reach from zero: either way, or down and then up.
  Value mirrored = createMap(b, values, [&](In in) {
    return format.hasZeroPoint() ? in[0] * -1 : max(in[0], in[0] * -1);
  });
  SmallVector<Value> reaches{findGreatest(b, mirrored, over)};
  if (format.hasZeroPoint())
    reaches.push_back(findGreatest(b, values, over));

  Parameters found;
  found.scale = createMap(b, reaches, [&](In in) {
    // Divided first, so that the sum cannot overflow.
    Expr scale = max(in[0], 0) * (1 / steps);
    if (in.size() > 1)
      scale = scale + max(in[1], 0) * (1 / steps);
    return max(scale, kMinScale);
  });
  found.inverse = createMap(b, found.scale,
                            [](In in) { return in[0].constant(1) / in[0]; });
  if (!format.hasZeroPoint())
    found.zeros = createConstant(b, Shape(shapeOf(values).size(), 1),
                                 std::vector<int32_t>{0});
  else
    found.zeros = createMap(b, {reaches.front(), found.inverse}, [&](In in) {
      return emitCode(in[0] * in[1], emitConstant(b, b.getI32Type(), codes.min),
                      codes);
    });
  return found;
}

/// With a `groupSize`, the last two axes of `values` are groups and members.
Rounding::Parameters Rounding::getParameters(B &b, Value values,
                                             int64_t groupSize) const {
  if (!isDynamic())
    return getStatic(b, shapeOf(values).size(), groupSize);
  return measure(b, values,
                 groupSize == 0 ? axes : Shape{typeOf(values).getRank() - 1});
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

Value Rounding::emitReals(B &b) const {
  Value values =
      run == 0 ? real : splitColumns(b, padColumns(b, real, run), run);
  Parameters p = getParameters(b, values, run);
  values = createMap(b, {values, p.inverse, p.scale, p.zeros}, [&](In in) {
    Expr steps = in[0] * in[1];
    if (format.isFloat8())
      return emitFloat8(steps, format.getFloat8()) * in[2];
    return (emitCode(steps, in[3], getCodes()) - in[3]).to(b.getF32Type()) *
           in[2];
  });
  return run == 0
             ? values
             : takeColumns(b, joinColumns(b, values), shapeOf(real).back());
}

SmallVector<Digit, 2> Rounding::emitDigits(B &b, int64_t groupSize) const {
  Value values = groupSize == 0 ? real : padColumns(b, real, groupSize);
  if (getRun(typeOf(real).getRank() - 1) == 0)
    groupSize = 0;
  if (groupSize != 0)
    values = splitColumns(b, values, groupSize);
  Parameters p = getParameters(b, values, groupSize);
  auto ungroup = [&](Value value) {
    return groupSize == 0 ? value : joinColumns(b, value);
  };

  // A 16-bit `code - zero` is 256 times the difference of their high bytes,
  // plus that of their low ones. Neither sum of products can then overflow.
  SmallVector<Digit, 2> digits;
  bool isWide = format.bits > 8;
  for (bool isHigh :
       isWide ? SmallVector<bool>{true, false} : SmallVector<bool>{false}) {
    auto pick = [&](auto code) {
      return !isWide ? code : isHigh ? code >> 8 : (code & 0xFF) + INT8_MIN;
    };
    Digit &digit = digits.emplace_back();
    digit.codes =
        ungroup(createByteMap(b, {values, p.inverse, p.zeros}, [&](In in) {
          return pick(emitCode(in[0] * in[1], in[2], getCodes()));
        }));
    if (auto zero = dyn_cast_if_present<IntegerAttr>(getSplatValue(p.zeros)))
      digit.zeroPoint = pick(static_cast<int32_t>(zero.getInt()));
    else
      digit.zeros = ungroup(
          isWide ? createMap(b, p.zeros, [&](In in) { return pick(in[0]); })
                 : p.zeros);
    digit.scale = ungroup(
        isHigh ? createMap(b, p.scale, [](In in) { return in[0] * 256; })
               : p.scale);
  }
  return digits;
}

} // namespace mlir::minmax
