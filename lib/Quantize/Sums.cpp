#include "Sums.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Numerics/Multiplier.h"

namespace mlir::minmax {

Value rescale(ImplicitLocOpBuilder &b, const Sums &sums, Value result) {
  if (getCodesType(result).getElementType().isInteger(32))
    return sums.value;
  Uniform grid = getGrid(result);
  std::vector<int32_t> values;
  std::vector<int8_t> shifts;
  for (double unit : sums.units) {
    Multiplier multiplier = Multiplier::approximate(unit / grid.scale);
    values.push_back(multiplier.value);
    shifts.push_back(multiplier.shift);
  }
  Value multiplier = createConstant(b, sums.unitShape, values);
  Value shift = createConstant(b, sums.unitShape, shifts);
  return RescaleOp::create(b, getCodesType(result), sums.value, multiplier,
                           shift, grid.zeroPoint, grid.codes.min,
                           grid.codes.max);
}

Value createWide(ImplicitLocOpBuilder &b, const Term &term, HostTensor shift,
                 double unit) {
  Uniform grid = getGrid(term.input);
  Shape shape = broadcastShapes(term.factor.shape, shift.shape);
  auto toUnits = [&](double real) {
    return static_cast<int32_t>(std::nearbyint(real / unit));
  };
  std::vector<int32_t> scales, offsets;
  for (float factor : term.factor.values)
    scales.push_back(toUnits(double{factor} * grid.scale));
  HostTensor factors = HostTensor(term.factor).broadcastTo(shape);
  shift = std::move(shift).broadcastTo(shape);
  for (auto [factor, real] : llvm::zip_equal(factors.values, shift.values))
    offsets.push_back(toUnits(real) -
                      toUnits(double{factor} * grid.scale) * grid.zeroPoint);
  Value codes = toCodes(b, term.input);
  Value scale = createConstant(b, term.factor.shape, scales);
  return createPointwise<AffineOp>(b, codes, scale,
                                   createConstant(b, shape, offsets));
}

Value combineLinearly(ImplicitLocOpBuilder &b, ArrayRef<Term> terms,
                      const HostTensor &shift, Value result) {
  double bound = Range::of(shift.values).magnitude();
  for (const Term &term : terms)
    bound += Range::of(term.factor.values).magnitude() *
             getGrid(term.input).scale * getGrid(term.input).codes.span();
  double unit = std::max(getGrid(result).scale * 0x1p-16, bound * 0x1p-30);

  Value sum = createWide(b, terms.front(), shift, unit);
  for (const Term &term : terms.drop_front())
    sum = createPointwise<AddOp>(
        b, sum, createWide(b, term, splatLike(result, 0), unit));
  return rescale(b, {sum, unit}, result);
}

} // namespace mlir::minmax
