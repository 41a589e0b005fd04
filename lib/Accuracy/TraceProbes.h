// Makes a pair of models call the functions of Trace.cpp.

#ifndef MINMAX_LIB_ACCURACY_TRACEPROBES_H
#define MINMAX_LIB_ACCURACY_TRACEPROBES_H

#include "Pairing.h"

namespace mlir::minmax {

inline constexpr llvm::StringLiteral kWatchName = "minmax_watch",
                                     kPassName = "minmax_pass",
                                     kCompareName = "minmax_compare";

/// Calls `watch` on each watched tensor. Each layer's output goes through
/// `pass`, which may change it.
void probeFloat(const Pairing &pairing);

/// Calls `compare` on each layer's output and that of its float twin. It needs
/// the float model without probes.
void probeQuantized(const Pairing &pairing);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_TRACEPROBES_H
