// The pointwise ops of a fused group, applied in registers before the store.

#ifndef MINMAX_LIB_CPU_KERNELS_EPILOGUE_H
#define MINMAX_LIB_CPU_KERNELS_EPILOGUE_H

#include "CPU/Plan/Fusion.h"
#include "KernelBuilder.h"

namespace mlir::minmax {

/// Sees the result as a matrix, whose columns are its last axis.
class Epilogue {
public:
  Epilogue(KernelBuilder &kernel, const FusedGroup &group);

  /// Makes as many of the last axes into columns as all operands allow. Only
  /// for a group without an anchor.
  void lengthenRows();

  Expr getRowCount() const;
  Expr getColumnCount() const { return countColumns(group.result()); }
  /// Whether it is too long to be worth writing out for each row of a tile.
  bool isLong() const;
  /// Elements to take at once. A long chain of steps needs more of them side by
  /// side, to hide its latency.
  int64_t getBestWidth() const {
    return kernel.isa.width() * (isLong() ? 2 : 1);
  }

  /// Computes and stores `width` adjacent elements of the result, given those
  /// of the anchor.
  void emit(Expr row, Expr column, int64_t width, Expr anchor = {}) const {
    emitRows(row, column, width, anchor);
  }
  /// The same for several rows at once, which are stored in order. `anchor`
  /// holds them end to end, and may pad each.
  void emitRows(ArrayRef<Expr> rows, Expr column, int64_t width,
                Expr anchor) const;

private:
  bool isOutside(Value operand) const;
  size_t countRowAxes(Value tensor) const;
  Expr countColumns(Value tensor) const;
  Expr load(Value operand, Value result, Expr row, Expr column,
            int64_t width) const;

  KernelBuilder &kernel;
  const FusedGroup &group;
  size_t columnAxes;
  DenseMap<Operation *, Pointer> tables;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_KERNELS_EPILOGUE_H
