// The processor that a lowered module is for.

#ifndef MINMAX_LIB_EXECUTION_PROCESSOR_H
#define MINMAX_LIB_EXECUTION_PROCESSOR_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/TargetParser/Triple.h"

namespace llvm {
class Target;
class TargetMachine;
} // namespace llvm

namespace mlir::minmax {

struct Processor {
  const llvm::Target *target = nullptr;
  llvm::Triple triple;
  /// All that the code may use beyond the architecture's base: "+avx2,+fma".
  std::string features;
  /// The model to schedule instructions for. It adds no feature.
  std::string tuning = "generic";

  /// From the module's attributes. Without them, it is the host.
  static llvm::Expected<Processor> of(ModuleOp module, bool tuneForHost);

  bool hasHostArchitecture() const;
  /// An error that says why, if the host cannot execute the code.
  llvm::Error checkRunsOnHost() const;

  std::unique_ptr<llvm::TargetMachine> createMachine() const;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_EXECUTION_PROCESSOR_H
