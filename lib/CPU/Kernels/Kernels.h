// The kernel generators. Each carries out a plan: it computes an anchor op, and
// passes its elements to the epilogue.

#ifndef MINMAX_LIB_CPU_KERNELS_KERNELS_H
#define MINMAX_LIB_CPU_KERNELS_KERNELS_H

#include "Epilogue.h"

#include "CPU/Plan/KernelPlan.h"
#include "minmax/Dialect/Arithmetic.h"

namespace mlir::minmax {

/// Any convolution or linear layer, as a matmul over the padded input.
void emitDirect(KernelBuilder &kernel, const KernelPlan &plan,
                const Layer &layer, const Epilogue &epilogue);

void emitWinograd(KernelBuilder &kernel, const KernelPlan &plan,
                  const Layer &layer, const Epilogue &epilogue);

void emitDepthwise(KernelBuilder &kernel, const KernelPlan &plan,
                   const Layer &layer, const Epilogue &epilogue);

/// Requires constant weights and parameters.
void emitGroupedLinear(KernelBuilder &kernel, const KernelPlan &plan,
                       GroupedLinearOp op, const Epilogue &epilogue);

/// The first stage is a matmul's, and the others are rowwise.
void emitMatmul(KernelBuilder &kernel, const KernelPlan &plan,
                ArrayRef<FusedGroup> stages);

/// A max_pool or sum_pool that keeps its last axis.
void emitPool(KernelBuilder &k, Operation *op, const Epilogue &epilogue);

/// Rowwise groups, or a single pointwise one of any rank.
void emitRows(KernelBuilder &k, const KernelPlan &plan,
              ArrayRef<FusedGroup> groups);

void emitTranspose(KernelBuilder &kernel, TransposeOp op);

/// `from` has `rows` rows of `columns`. The strides are those of rows.
void transposeMatrix(KernelBuilder &kernel, Pointer from, Expr fromStride,
                     Pointer to, Expr toStride, Expr rows, Expr columns);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_KERNELS_KERNELS_H
