// Passes a running model's tensors to functions of this program.

#ifndef MINMAX_LIB_CALIBRATION_PROBES_H
#define MINMAX_LIB_CALIBRATION_PROBES_H

#include "minmax/Execution/Executable.h"

#include "mlir/ExecutionEngine/CRunnerUtils.h"

namespace mlir::minmax {

/// Declares a callback that takes so many `int64_t`, and then for each tensor
/// its rank and its descriptor.
func::FuncOp declareProbe(ModuleOp module, StringRef name, size_t integers,
                          size_t tensors);

/// Each operand is an `i64`, an `f32` tensor to read, or a buffer to write.
void callProbe(ImplicitLocOpBuilder &b, func::FuncOp probe, size_t index,
               ValueRange operands = {});

/// Calls `probe` with `operands`, then `tensor`, then a buffer of its shape to
/// fill. Returns that as a tensor.
Value filterThroughProbe(ImplicitLocOpBuilder &b, func::FuncOp probe,
                         size_t index, ValueRange operands, Value tensor);

/// Such a tensor, within the callback.
struct Probed : MutableArrayRef<float> {
  Probed(int64_t rank, void *descriptor);

  /// The size of the first axis, or 1.
  int64_t rows;
  ArrayRef<int64_t> shape;
};

/// Leaves the plain float model.
void erasePins(ModuleOp module);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CALIBRATION_PROBES_H
