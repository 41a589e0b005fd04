// The instruction sets, as the command line names them.

#ifndef MINMAX_CPU_TARGETS_INSTRUCTIONSETS_H
#define MINMAX_CPU_TARGETS_INSTRUCTIONSETS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::minmax {

/// The help text of an `isa` option, which lists them all.
llvm::StringRef getInstructionSetHelp();

} // namespace mlir::minmax

#endif // MINMAX_CPU_TARGETS_INSTRUCTIONSETS_H
