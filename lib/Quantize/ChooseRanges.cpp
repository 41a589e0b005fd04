#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Numerics/RangeMethods.h"
#include "minmax/Passes.h"

#include "mlir/IR/Threading.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_CHOOSERANGESPASS
#include "minmax/Passes.h.inc"

static void narrow(PinOp pin) {
  std::optional<Scheme> scheme = findTensorScheme(pin);
  if (!scheme || !scheme->isStatic() ||
      scheme->rangeMethod == RangeMethod::MinMax || getRange(pin).isEmpty())
    return;
  if (std::optional<Histogram> counts =
          parseHistogram(pin.getValueCountsAttr()))
    setRange(pin, chooseRange(getRange(pin), *counts, *scheme));
}

namespace {
struct ChooseRanges : impl::ChooseRangesPassBase<ChooseRanges> {
  void runOnOperation() override {
    SmallVector<PinOp> pins;
    getOperation().walk([&](PinOp pin) {
      if (pin.getValueCountsAttr())
        pins.push_back(pin);
    });
    parallelForEach(&getContext(), pins, narrow);
    for (PinOp pin : pins)
      pin.removeValueCountsAttr();
  }
};
} // namespace

} // namespace mlir::minmax
