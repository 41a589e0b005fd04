// Softmax, norms and their like are several passes over each row. One kernel
// takes a few rows through all of them, so what lies between stays in cache.

#ifndef MINMAX_LIB_CPU_KERNELS_ROWSTAGES_H
#define MINMAX_LIB_CPU_KERNELS_ROWSTAGES_H

#include "Epilogue.h"

namespace mlir::minmax {

class RowStages {
public:
  /// Tasks will have up to `height` rows.
  RowStages(KernelBuilder &kernel, ArrayRef<FusedGroup> stages, int64_t height);

  Epilogue &front() { return epilogues.front(); }

  /// Takes `count` rows from `first` on through the stages. `emitFront`
  /// computes the first stage, if that is not rowwise.
  void emit(Expr first, Expr count, function_ref<void()> emitFront = {});

private:
  KernelBuilder &k;
  ArrayRef<FusedGroup> stages;
  SmallVector<Epilogue> epilogues;
  /// The results that no other kernel needs.
  DenseMap<Value, Pointer> locals;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_KERNELS_ROWSTAGES_H
