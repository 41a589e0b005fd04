// The `minmax.stats` attribute, and the pins that carry it through rewrites.

#ifndef MINMAX_DIALECT_STATS_H
#define MINMAX_DIALECT_STATS_H

#include "minmax/Dialect/Ops.h"

namespace mlir::minmax {

inline constexpr llvm::StringLiteral kStatsAttrName = "minmax.stats";

/// A unit attribute that keeps an op in float.
inline constexpr llvm::StringLiteral kKeepFloatAttrName = "keep_float";
/// One that gives a matmul or convolution a result of 32-bit sums.
inline constexpr llvm::StringLiteral kKeepSumsAttrName = "keep_sums";
/// The first marks an affine op whose input is to have a scale for each
/// channel, such that the op changes no code. The second says that the input is
/// a float.
inline constexpr llvm::StringLiteral kEvensChannelsAttrName = "evens_channels",
                                     kReadsFloatAttrName = "reads_float";

/// What is known of the values of one tensor.
struct Stats : Range {
  Stats(Range range = {}) : Range(range) {}

  /// Null if not measured. Distributions.h reads them.
  DictionaryAttr perChannel, valueCounts, sensitivity;
  /// How many samples `minmax calibrate` ran; 0 for stats from elsewhere.
  int64_t samples = 0;
};

/// Whether stats can describe a value of this type.
bool isFloatTensor(Type type);

using EmitError = function_ref<InFlightDiagnostic()>;

/// Reads the stats of values of `types`: one range each, empty where there are
/// none. `stats` is a dictionary, or for several values an array of them.
FailureOr<SmallVector<Stats>> parseStats(Attribute stats, TypeRange types,
                                         EmitError emitError);

/// The inverse of `parseStats`. Null if all ranges are empty.
Attribute buildStats(MLIRContext *context, ArrayRef<Stats> all);

/// Routes all uses of `value` through a new pin.
PinOp pinValue(Value value, const Stats &stats = {});

Range getRange(PinOp pin);
void setRange(PinOp pin, Range range);

/// `value` without the pins on it.
Value unpin(Value value);

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_STATS_H
