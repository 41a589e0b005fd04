// Compiles one function of a module in memory, and calls it.

#ifndef MINMAX_EXECUTION_EXECUTABLE_H
#define MINMAX_EXECUTION_EXECUTABLE_H

#include "minmax/Execution/Pages.h"
#include "minmax/IO/Entry.h"
#include "minmax/IO/Tensor.h"
#include "minmax/Pipelines/Pipelines.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::minmax {

class Program;
struct KernelCache;

/// Lets a model call back into this program.
struct Instrumentation {
  /// The functions that the module declares, by name.
  SmallVector<std::pair<StringRef, void *>> callbacks;
  /// If set, edits the module once it works on buffers.
  std::function<void(ModuleOp)> edit;
};

func::FuncOp declareCallback(ModuleOp module, StringRef name, TypeRange inputs);

class Executable {
public:
  /// Lowers `module` in place. Float upstream ops are raised first, if tuned.
  static FailureOr<Executable>
  compile(ModuleOp module, const Entry &entry, const CpuOptions &options,
          const Instrumentation &instrumentation = {},
          KernelCache *cache = nullptr);

  const Entry &getEntry() const { return entry; }
  /// For the calls that start from now on.
  LogicalResult setThreads(int64_t threads) const;

private:
  friend class Runner;
  explicit Executable(Entry entry) : entry(std::move(entry)) {}
  llvm::Error link(Program &program, const Instrumentation &instrumentation,
                   KernelCache *cache);

  Entry entry;
  Pages weights;
  std::shared_ptr<llvm::orc::LLJIT> jit;
  size_t workspaceBytes = 0;
  /// Takes the parameters of the C interface, as an array.
  const char *(*run)(const intptr_t *) = nullptr;
  void (*release)(void *) = nullptr;
  const char *(*setThreadCount)(int64_t) = nullptr;
};

/// The memory for calls to a model, kept between them. One per thread.
class Runner {
public:
  explicit Runner(const Executable &model);
  Runner(const Runner &) = delete;
  Runner &operator=(const Runner &) = delete;
  ~Runner();

  /// The arguments must have the entry's types.
  LogicalResult call(ArrayRef<Tensor> arguments);

  const Executable &getExecutable() const { return model; }
  /// Of the latest call.
  ArrayRef<Tensor> getResults() const { return results; }

private:
  const Executable &model;
  Pages workspace;
  SmallVector<Tensor> results;
};

} // namespace mlir::minmax

#endif // MINMAX_EXECUTION_EXECUTABLE_H
