// The pointwise ops of a fused group, applied in registers before the store.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_EPILOGUE_H
#define MINMAX_LIB_CONVERSION_TOCPU_EPILOGUE_H

#include "Fusion.h"
#include "KernelBuilder.h"

namespace mlir::minmax {

/// Sees the result as a matrix. With an anchor its columns are the last axis;
/// without one, as many of the last axes as all operands allow.
class Epilogue {
public:
  Epilogue(KernelBuilder &kernel, const FusedGroup &group);

  const Exprs &getSizes() const { return sizes; }
  Expr getRowCount() const;
  Expr getColumnCount() const;

  /// Computes and stores `width` adjacent elements of the result, given those
  /// of the anchor.
  void emit(Expr row, Expr column, int64_t width, Expr anchor = {}) const;

private:
  bool variesByColumn(Value operand) const;
  Expr getRowOffset(Value operand, Expr row) const;
  Expr load(Value operand, Expr row, Expr column, int64_t width) const;

  KernelBuilder &kernel;
  const FusedGroup &group;
  Value result;
  Exprs sizes;
  size_t rowAxes;
  Pointer output;
  /// Operands from outside the group, and tables under their op's result.
  DenseMap<Value, Pointer> inputs;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_EPILOGUE_H
