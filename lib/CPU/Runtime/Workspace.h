// The memory that a caller lends to a model: first the slots, each of which
// keeps a heap block from call to call, then an arena of fixed size.

#ifndef MINMAX_LIB_CPU_RUNTIME_WORKSPACE_H
#define MINMAX_LIB_CPU_RUNTIME_WORKSPACE_H

#include "minmax/CPU/Runtime/CInterface.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::minmax {

/// Marks a `memref.alloc` whose contents the caller reads after the call.
inline constexpr llvm::StringLiteral kKeptAttrName = "kept";

/// Adds those of the functions and globals in `text` that `module` lacks.
void addRuntimeFunctions(ModuleOp module, StringRef text);

/// Whether `function` has the name of `run`, its workspace and its result.
bool isRun(func::FuncOp function);

/// Whether `viewPointer` can give this type.
bool isPlainBuffer(Type type);

/// The memory at an `!llvm.ptr`, as a memref.
Value viewPointer(ImplicitLocOpBuilder &b, Value pointer, MemRefType type,
                  ValueRange dynamicSizes);

/// Asserts, before `alloc`, that its count of bytes does not wrap.
void checkByteCount(memref::AllocOp alloc);

/// Asserts that each `memref.alloc` under `root` gets its memory.
void checkAllocations(Operation *root);

class Workspace {
public:
  /// Also adds the functions that measure and release the workspace of `run`.
  Workspace(func::FuncOp run, int64_t slots, int64_t arenaBytes);

  /// Both give aligned pointers. `reserve` discards the slot's contents.
  Value getArena(ImplicitLocOpBuilder &b) const;
  Value reserve(ImplicitLocOpBuilder &b, int64_t slot, Value bytes) const;

private:
  Value base;
  int64_t slots;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_RUNTIME_WORKSPACE_H
