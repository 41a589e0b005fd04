// The arithmetic that rounds the input of a float-to-float op.

#ifndef MINMAX_LIB_QUANTIZE_ROUNDING_H
#define MINMAX_LIB_QUANTIZE_ROUNDING_H

#include "Products.h"

namespace mlir::minmax {

/// A byte of each code. The digits times their scales add up to the value.
struct Digit : Centred {
  Value scale;
};

/// What a `quant.qcast` or a `minmax.round` does to its input.
class Rounding {
public:
  static std::optional<Rounding> of(Value rounded);

  Value real;
  Format format;

  bool isDynamic() const { return allParams.empty(); }
  /// How many adjacent indices of `axis` share their parameters; 0 for all.
  int64_t getRun(int64_t axis) const;
  /// Whether the parameters either differ from row to row or never do.
  bool treatsRowsAlike() const;

  /// The rounded values, as floats.
  Value emitReals(ImplicitLocOpBuilder &b) const;
  /// For an integer format. With a `groupSize`, which must divide the run of
  /// the last axis, that axis is padded to whole groups, and the parameters
  /// have one column or one per group.
  SmallVector<Digit, 2> emitDigits(ImplicitLocOpBuilder &b,
                                   int64_t groupSize = 0) const;

private:
  struct Parameters {
    Value scale, inverse, zeros;
  };
  Parameters getStatic(ImplicitLocOpBuilder &b, size_t rank,
                       int64_t groupSize) const;
  Parameters measure(ImplicitLocOpBuilder &b, Value values,
                     ArrayRef<int64_t> over) const;
  Parameters getParameters(ImplicitLocOpBuilder &b, Value values,
                           int64_t groupSize) const;
  Codes getCodes() const {
    return isDynamic() ? format.getCodes() : allParams.front().codes;
  }

  /// If static: one, or one for each index of the last axis.
  std::vector<Uniform> allParams;
  /// If dynamic: the axes that a range spans, and how much of the last one.
  Shape axes;
  int64_t run = 0;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_ROUNDING_H
