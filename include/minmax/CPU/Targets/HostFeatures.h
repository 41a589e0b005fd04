// What this machine's processor can execute.

#ifndef MINMAX_CPU_TARGETS_HOSTFEATURES_H
#define MINMAX_CPU_TARGETS_HOSTFEATURES_H

#include "llvm/ADT/StringMap.h"

namespace mlir::minmax {

/// By LLVM's names. Both `isa=host` and the check before a run go by this.
llvm::StringMap<bool> detectHostFeatures();

} // namespace mlir::minmax

#endif // MINMAX_CPU_TARGETS_HOSTFEATURES_H
