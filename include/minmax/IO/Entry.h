// The function of a module that a tool runs or compiles.

#ifndef MINMAX_IO_ENTRY_H
#define MINMAX_IO_ENTRY_H

#include "minmax/Dialect/Signedness.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace mlir::minmax {

/// Whether a caller can pass a tensor of this type.
bool isPlainTensor(Type type);

struct Entry {
  std::string name;
  /// Of ranked tensors, even if the function has been lowered.
  FunctionType type;
  Location loc;

  struct Argument {
    Location loc;
    Signedness signedness;
  };
  SmallVector<Argument, 2> arguments = {};

  /// Such as "argument 1 'mask'".
  std::string describeArgument(size_t index) const;

  /// The function called `name`, or if that is empty the only public one.
  static FailureOr<Entry> find(ModuleOp module, StringRef name);

  /// Reports an error from LLVM or the system at this function.
  InFlightDiagnostic emitCompileError(llvm::Error error) const;
};

} // namespace mlir::minmax

#endif // MINMAX_IO_ENTRY_H
