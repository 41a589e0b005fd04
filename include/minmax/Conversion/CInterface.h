// The functions through which C, and the JIT, call a model.
//
// `run` takes a workspace, then for each argument and each result a pointer and
// one parameter per dynamic axis. For a result with dynamic axes, all of these
// point to where `run` is to store the address and the sizes. It returns null,
// or the message of an assertion that failed.

#ifndef MINMAX_CONVERSION_CINTERFACE_H
#define MINMAX_CONVERSION_CINTERFACE_H

#include "llvm/ADT/StringRef.h"

namespace mlir::minmax {

inline constexpr llvm::StringLiteral kRunName = "minmax.run";
/// Takes a workspace, and frees what calls have added to it.
inline constexpr llvm::StringLiteral kReleaseName = "minmax.release";
/// Returns the size of a workspace.
inline constexpr llvm::StringLiteral kWorkspaceBytesName =
    "minmax.workspace_bytes";
/// Grows a workspace, for tensors of dynamic size. Absent if there are none.
inline constexpr llvm::StringLiteral kReserveName = "minmax.reserve";

/// The attribute of `run` that holds the size of a workspace.
inline constexpr llvm::StringLiteral kWorkspaceAttrName = "workspace_bytes";

/// Of weights and temporaries: a cache line, and the widest vector.
inline constexpr int64_t kBufferAlignment = 64;

} // namespace mlir::minmax

#endif // MINMAX_CONVERSION_CINTERFACE_H
