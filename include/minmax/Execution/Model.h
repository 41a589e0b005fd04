// Compiles one function of a module in memory, and calls it.

#ifndef MINMAX_EXECUTION_MODEL_H
#define MINMAX_EXECUTION_MODEL_H

#include "minmax/Execution/Tensor.h"
#include "minmax/Pipelines/Pipelines.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::minmax {

struct Entry {
  std::string name;
  /// Of ranked tensors, even if the function has been lowered.
  FunctionType type;
  Location loc;

  /// The function called `name`, or if that is empty the only public one.
  static FailureOr<Entry> find(ModuleOp module, StringRef name);
};

/// Lets a model call back into this program.
struct Instrumentation {
  /// The functions that the module declares, by name.
  SmallVector<std::pair<StringRef, void *>> callbacks;
  /// If set, edits the module once it works on buffers.
  std::function<void(ModuleOp)> edit;
};

func::FuncOp declareCallback(ModuleOp module, StringRef name, TypeRange inputs);

class Model {
public:
  /// Lowers `module` in place. Float upstream ops are raised first, if tuned.
  static FailureOr<Model> compile(ModuleOp module, const Entry &entry,
                                  const CpuOptions &options,
                                  const Instrumentation &instrumentation = {});

  /// The arguments must have the entry's types.
  SmallVector<Tensor> call(ArrayRef<Tensor> arguments) const;

private:
  FunctionType type;
  std::unique_ptr<ExecutionEngine> engine;
  void (*function)(void **) = nullptr;
};

} // namespace mlir::minmax

#endif // MINMAX_EXECUTION_MODEL_H
