// The pieces from which the integer form of each op is built.

#ifndef MINMAX_LIB_QUANTIZE_ACCUMULATORS_H
#define MINMAX_LIB_QUANTIZE_ACCUMULATORS_H

#include "StorageCasts.h"

namespace mlir::minmax {

/// 32-bit sums, and the real value of one unit of them.
struct Accumulators {
  Value value;
  /// Broadcasts over `value`.
  Shape unitShape;
  std::vector<double> units;

  Accumulators(Value value, double unit)
      : value(value), unitShape(shapeOf(value).size(), 1), units{unit} {}

  /// With each unit times its channel's share.
  Accumulators times(const HostTensor &shares) const;
};

/// The codes that `result`, a quantized value, would have for these sums.
Value rescale(ImplicitLocOpBuilder &b, const Accumulators &sums, Value result);

/// `factor * input`, where `input` is quantized.
struct Term {
  Value input;
  HostTensor factor;
};

/// `(term + shift) / unit`, in 32 bits.
Value createWide(ImplicitLocOpBuilder &b, const Term &term, HostTensor shift,
                 double unit);

/// `shift` plus the terms, summed on a grid far finer than that of `result`.
Value combineLinearly(ImplicitLocOpBuilder &b, ArrayRef<Term> terms,
                      const HostTensor &shift, Value result);

/// The quantized sums of `layer` plus `addend`, whose scale is rounded to a
/// multiple of theirs. Null if the multiple is too large.
Value addToSums(ImplicitLocOpBuilder &b, Value layer, Value addend,
                Value result);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_ACCUMULATORS_H
