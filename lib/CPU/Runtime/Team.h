// The run-time functions that share a kernel's tasks among threads. OpenMP
// keeps the threads from one kernel to the next.

#ifndef MINMAX_LIB_CPU_RUNTIME_TEAM_H
#define MINMAX_LIB_CPU_RUNTIME_TEAM_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::minmax {

/// Adds `minmax.team.run`. With a default of one thread it links to no OpenMP.
void addTeam(ModuleOp module, unsigned defaultThreads);

/// Adds `minmax.set_threads`, which loads OpenMP when that is first needed.
void addThreadSetter(ModuleOp module);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_RUNTIME_TEAM_H
