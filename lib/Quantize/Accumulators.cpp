#include "Accumulators.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Numerics/Multiplier.h"

namespace mlir::minmax {

static HostTensor invert(HostTensor tensor) {
  for (float &value : tensor.values)
    value = 1 / value;
  return tensor;
}

Accumulators Accumulators::times(const HostTensor &shares) const {
  Accumulators scaled = *this;
  size_t columns = unitShape.empty() ? 1 : unitShape.back(),
         channels = std::max(columns, shares.values.size());
  scaled.units.clear();
  for (size_t row = 0; row < units.size(); row += columns)
    for (size_t i = 0; i < channels; ++i)
      scaled.units.push_back(units[row + i % columns] *
                             shares.values[i % shares.values.size()]);
  scaled.unitShape = broadcastShapes(unitShape, shares.shape);
  return scaled;
}

/// To the coarsest scale of `result`, in all channels.
static Value rescaleEvenly(ImplicitLocOpBuilder &b, const Accumulators &sums,
                           Value result) {
  Uniform params = getParams(result);
  std::vector<int32_t> values;
  std::vector<int8_t> shifts;
  for (double unit : sums.units) {
    Multiplier multiplier = Multiplier::approximate(unit / params.scale);
    values.push_back(multiplier.value);
    shifts.push_back(multiplier.shift);
  }
  Value multiplier = createConstant(b, sums.unitShape, values);
  Value shift = createConstant(b, sums.unitShape, shifts);
  return RescaleOp::create(b, getCodesType(result), sums.value, multiplier,
                           shift, params.zeroPoint, params.codes.min,
                           params.codes.max);
}

Value rescale(ImplicitLocOpBuilder &b, const Accumulators &sums, Value result) {
  if (getCodesType(result).getElementType().isInteger(32))
    return sums.value;
  return rescaleEvenly(b, sums.times(invert(getScaleShares(result))), result);
}

Value createWide(ImplicitLocOpBuilder &b, const Term &term, HostTensor shift,
                 double unit) {
  Uniform params = getParams(term.input);
  Shape shape = broadcastShapes(term.factor.shape, shift.shape);
  auto toUnits = [&](double real) {
    return static_cast<int32_t>(std::nearbyint(real / unit));
  };
  std::vector<int32_t> scales, offsets;
  for (float factor : term.factor.values)
    scales.push_back(toUnits(double{factor} * params.scale));
  HostTensor factors = HostTensor(term.factor).broadcastTo(shape);
  shift = std::move(shift).broadcastTo(shape);
  for (auto [factor, real] : llvm::zip_equal(factors.values, shift.values))
    offsets.push_back(toUnits(real) - toUnits(double{factor} * params.scale) *
                                          params.zeroPoint);
  Value codes = toCodes(b, term.input);
  Value scale = createConstant(b, term.factor.shape, scales);
  return createPointwise<AffineOp>(b, codes, scale,
                                   createConstant(b, shape, offsets));
}

Value combineLinearly(ImplicitLocOpBuilder &b, ArrayRef<Term> terms,
                      const HostTensor &shift, Value result) {
  // With the channels' scales in the factors, each tensor has one scale.
  HostTensor toCoarsest = invert(getScaleShares(result)),
             evenShift = shift * toCoarsest;
  SmallVector<Term> evenTerms(terms);
  double bound = Range::of(evenShift.values).magnitude();
  for (Term &term : evenTerms) {
    term.factor = term.factor * getScaleShares(term.input) * toCoarsest;
    bound += Range::of(term.factor.values).magnitude() *
             getParams(term.input).scale * getParams(term.input).codes.span();
  }
  double unit = std::max(getParams(result).scale * 0x1p-16, bound * 0x1p-30);

  Value sum = createWide(b, evenTerms.front(), evenShift, unit);
  for (const Term &term : llvm::drop_begin(evenTerms))
    sum = createPointwise<AddOp>(
        b, sum, createWide(b, term, splatLike(result, 0), unit));
  return rescaleEvenly(b, {sum, unit}, result);
}

Value addToSums(ImplicitLocOpBuilder &b, Value layer, Value addend,
                Value result) {
  ArrayRef<double> units =
      cast<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(layer))
          .getScales();
  Accumulators sums(toCodes(b, layer), 0);
  sums.unitShape.back() = std::ssize(units);
  sums.units = units.vec();
  HostTensor ratios = getScaleShares(addend).broadcastTo(sums.unitShape);
  double scale = getParams(addend).scale;
  for (auto [ratio, unit] : llvm::zip_equal(ratios.values, units))
    if (ratio = static_cast<float>(std::nearbyint(ratio * scale / unit));
        !(ratio <= kMaxAddendRatio))
      return {};
  sums.value = createPointwise<AddOp>(
      b, sums.value,
      createWide(b, {addend, ratios}, splatLike(result, 0), scale));
  return rescale(b, sums, result);
}

} // namespace mlir::minmax
