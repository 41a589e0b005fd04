#include "minmax/Numerics/Range.h"

#include "WidestVectors.h"

#include "llvm/ADT/bit.h"

namespace mlir::minmax {

Range Range::of(llvm::ArrayRef<float> values) {
  RangeObserver observer;
  observer.observe(values);
  return observer.range;
}

Range operator+(Range lhs, Range rhs) {
  return {lhs.min + rhs.min, lhs.max + rhs.max};
}

Range operator-(Range lhs, Range rhs) {
  return {lhs.min - rhs.max, lhs.max - rhs.min};
}

Range operator*(Range lhs, Range rhs) {
  auto [min, max] = std::minmax({lhs.min * rhs.min, lhs.min * rhs.max,
                                 lhs.max * rhs.min, lhs.max * rhs.max});
  return {min, max};
}

MINMAX_WIDEST_VECTORS
static void widen(Range &range, bool &sawNaN, llvm::ArrayRef<float> values) {
  // Integer minima vectorize without fast-math. Floats are in the order of
  // their bits, once those of negative ones are flipped.
  auto flip = [](int32_t bits) { return bits ^ ((bits >> 31) & INT32_MAX); };
  constexpr int32_t kInfinity = 0x7F800000;
  int32_t low = INT32_MAX, high = INT32_MIN, nans = 0;
  for (float value : values) {
    auto bits = llvm::bit_cast<int32_t>(value);
    bool isNaN = (bits & INT32_MAX) > kInfinity;
    low = std::min(low, isNaN ? INT32_MAX : flip(bits));
    high = std::max(high, isNaN ? INT32_MIN : flip(bits));
    nans |= static_cast<int32_t>(isNaN);
  }
  sawNaN |= nans != 0;
  // Adding zero turns -0 into 0, so that sample order cannot show.
  if (low <= high)
    range = range.join({llvm::bit_cast<float>(flip(low)) + 0.0,
                        llvm::bit_cast<float>(flip(high)) + 0.0});
}

void RangeObserver::observe(llvm::ArrayRef<float> values) {
  widen(range, sawNaN, values);
}

} // namespace mlir::minmax
