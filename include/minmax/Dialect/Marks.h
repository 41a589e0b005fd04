// Attributes that passes leave for the tools that run their output.

#ifndef MINMAX_DIALECT_MARKS_H
#define MINMAX_DIALECT_MARKS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::minmax {

/// On the output of the pipeline. Ops cannot tell: dequantized weights look
/// like any float code. The prefix is no dialect's, so that other tools ignore
/// it.
inline constexpr llvm::StringLiteral kTargetAttrName = "ptq.target";

/// On an `i8` argument or result whose codes run from 0 to 255.
inline constexpr llvm::StringLiteral kUnsignedAttrName = "io.unsigned";

/// On a quantized argument or result of a lowered function.
inline constexpr llvm::StringLiteral kScaleAttrName = "io.scale",
                                     kZeroPointAttrName = "io.zero_point";

/// On a public function that is lowered to buffers: its tensor type, and the
/// attributes of its arguments and results.
inline constexpr llvm::StringLiteral kSignatureAttrName = "tensor_signature",
                                     kArgumentAttrsName =
                                         "tensor_argument_attrs",
                                     kResultAttrsName = "tensor_result_attrs";

/// On a function that holds just loops: it allocates nothing and cannot fail.
inline constexpr llvm::StringLiteral kKernelAttrName = "kernel";

/// On a kernel from `minmax-emit-kernels`, until it is scheduled. Its first
/// arguments are a range of tasks and one thread's scratch memory.
inline constexpr llvm::StringLiteral kTakesTasksAttrName = "takes_tasks";

/// On the call of such a kernel: how many threads its scratch memory has room
/// for.
inline constexpr llvm::StringLiteral kReservedAttrName = "reserved_threads";

/// On an op that `minmax-assign-types{explain}` left in float.
inline constexpr llvm::StringLiteral kWhyFloatAttrName = "why_float";

/// On the module, until `minmax-assign-types`: the location of the stats file
/// that its ranges came from.
inline constexpr llvm::StringLiteral kStatsFileAttrName = "ptq.stats_file";

/// On the module, until `minmax-assign-types`: its stats are the full set from
/// `minmax calibrate`, not just ranges.
inline constexpr llvm::StringLiteral kMeasuredAttrName = "ptq.measured";

/// On the module: the processor features that it needs, such as "+avx2,+fma".
inline constexpr llvm::StringLiteral kFeaturesAttrName = "minmax.features";

/// On the call of a kernel: what it does, how many products it sums if that is
/// known, and whether they are of floats.
inline constexpr llvm::StringLiteral kDescriptionAttrName = "minmax.kernel",
                                     kMultiplyAddsAttrName =
                                         "minmax.multiply_adds",
                                     kFloatAttrName = "minmax.float";

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_MARKS_H
