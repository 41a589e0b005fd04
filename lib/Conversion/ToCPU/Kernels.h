// The kernel generators. Each computes an anchor op and passes its elements to
// the epilogue.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_KERNELS_H
#define MINMAX_LIB_CONVERSION_TOCPU_KERNELS_H

#include "Epilogue.h"
#include "Layer.h"

#include "minmax/Dialect/Arithmetic.h"

namespace mlir::minmax {

/// Any convolution or linear layer, as a matmul over the padded input.
void emitDirectLayer(KernelBuilder &kernel, const Layer &layer,
                     const Epilogue &epilogue);

/// Per image, for a layer of one group.
double estimateDirectCycles(const InstructionSet &isa, const Layer &layer);

/// Does nothing, and returns false, unless the layer allows Winograd's method,
/// integers are provably the same, and it beats the direct kernel.
bool emitWinogradIfFaster(KernelBuilder &kernel, const Layer &layer,
                          const Epilogue &epilogue);

/// Its code grows with the height of the filter.
inline constexpr int64_t kMaxDepthwiseHeight = 32;
void emitDepthwise(KernelBuilder &kernel, const Layer &layer,
                   const Epilogue &epilogue);

/// Requires constant weights and parameters.
void emitGroupedLinear(KernelBuilder &kernel, GroupedLinearOp op,
                       const Epilogue &epilogue);

/// The first stage is a matmul's, and the others are rowwise.
void emitMatmul(KernelBuilder &kernel, ArrayRef<FusedGroup> stages);

/// A max_pool or sum_pool that keeps its last axis.
void emitPool(KernelBuilder &k, Operation *op, const Epilogue &epilogue);

/// Rowwise groups, or a single pointwise one of any rank.
void emitRows(KernelBuilder &k, ArrayRef<FusedGroup> groups);

void emitTranspose(KernelBuilder &kernel, TransposeOp op);

/// `from` has `rows` rows of `columns`. The strides are those of rows.
void transposeMatrix(KernelBuilder &kernel, Pointer from, Expr fromStride,
                     Pointer to, Expr toStride, Expr rows, Expr columns);

/// Replaces each rescale under `root` by its one-instruction form, where that
/// provably gives the same codes.
void selectFmaRescales(Operation *root);

/// Shrinks the ops of whose results only one slice is ever read.
void skipUnusedRows(Operation *root);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_KERNELS_H
