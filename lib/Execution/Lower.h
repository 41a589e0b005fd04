// From any module that the tools accept to the C interface, in the LLVM
// dialect.

#ifndef MINMAX_LIB_EXECUTION_LOWER_H
#define MINMAX_LIB_EXECUTION_LOWER_H

#include "minmax/IO/Entry.h"
#include "minmax/Pipelines/Pipelines.h"

namespace mlir::minmax {

/// What a caller must know of a lowered model.
struct Lowered {
  int64_t workspaceBytes = 0;
  /// Whether calls add heap blocks to the workspace.
  bool growsWorkspace = false;
  /// Whether calls allocate, and free, other blocks.
  bool allocates = false;
  /// Whether it links to OpenMP.
  bool usesThreads = false;
  /// Those of the entry's arguments and results; null if it has none.
  ArrayAttr argumentAttrs, resultAttrs;
};

/// Works in place. `edit`, if set, is given the module once it is on buffers.
FailureOr<Lowered> lower(ModuleOp module, const Entry &entry,
                         const CpuOptions &options,
                         const std::function<void(ModuleOp)> &edit = {});

} // namespace mlir::minmax

#endif // MINMAX_LIB_EXECUTION_LOWER_H
