// The functions through which C, and the JIT, call a model.
//
// `run` takes a workspace, then for each argument and each result a pointer and
// one parameter per dynamic axis. For a result with dynamic axes, all of these
// point to where `run` is to store the address and the sizes. It returns null,
// or the message of an assertion that failed.

#ifndef MINMAX_CPU_RUNTIME_CINTERFACE_H
#define MINMAX_CPU_RUNTIME_CINTERFACE_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::minmax {

inline constexpr llvm::StringLiteral kRunName = "minmax.run";
/// Takes a workspace, and frees what calls have added to it.
inline constexpr llvm::StringLiteral kReleaseName = "minmax.release";
/// Returns the size of a workspace.
inline constexpr llvm::StringLiteral kWorkspaceBytesName =
    "minmax.workspace_bytes";
/// Takes a number of threads. Returns null, or why it cannot use so many.
inline constexpr llvm::StringLiteral kSetThreadsName = "minmax.set_threads";
inline constexpr llvm::StringLiteral kExportedNames[] = {
    kRunName, kReleaseName, kWorkspaceBytesName, kSetThreadsName};

/// The functions and globals that run kernels on several threads start so.
inline constexpr llvm::StringLiteral kTeamPrefix = "minmax.team.";
/// Takes a kernel, its number of tasks, scratch memory for one thread, the size
/// of that, how many such blocks lie there, and the kernel's operands.
inline constexpr llvm::StringLiteral kTeamRunName = "minmax.team.run";
/// The OpenMP function that they call, if the default is more than one thread.
inline constexpr llvm::StringLiteral kForkName = "GOMP_parallel";
inline constexpr unsigned kMaxThreads = 1024;

inline LogicalResult checkThreadCount(unsigned threads, Location loc) {
  if (threads == 0 || threads > kMaxThreads)
    return emitError(loc) << "expected 1 to " << kMaxThreads
                          << " threads, but got " << threads;
  return success();
}

/// Grows a workspace, for tensors of dynamic size. Absent if there are none.
inline constexpr llvm::StringLiteral kReserveName = "minmax.reserve";

/// The attribute of `run` that holds the size of a workspace.
inline constexpr llvm::StringLiteral kWorkspaceAttrName = "workspace_bytes";

/// Of weights and temporaries: a cache line, and the widest vector.
inline constexpr int64_t kBufferAlignment = 64;

} // namespace mlir::minmax

#endif // MINMAX_CPU_RUNTIME_CINTERFACE_H
