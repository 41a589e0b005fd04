// The kernel generators. Each computes an anchor op and passes its elements to
// the epilogue.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_KERNELS_H
#define MINMAX_LIB_CONVERSION_TOCPU_KERNELS_H

#include "Epilogue.h"
#include "Layer.h"

namespace mlir::minmax {

/// The most that a task keeps in cache: a share of a small L2.
inline constexpr int64_t kCacheBytes = int64_t{160} * 1024;

/// Any convolution or linear layer, as a matmul over the padded input.
void emitDirectLayer(KernelBuilder &kernel, const Layer &layer,
                     const Epilogue &epilogue);

/// Per image, for a layer of one group.
double estimateDirectCycles(const InstructionSet &isa, const Layer &layer);

/// Does nothing, and returns false, unless the layer allows Winograd's method,
/// the result is provably the same, and it beats the direct kernel.
bool emitWinogradIfFaster(KernelBuilder &kernel, const Layer &layer,
                          const Epilogue &epilogue);

void emitDepthwise(KernelBuilder &kernel, const Layer &layer,
                   const Epilogue &epilogue);

/// A max_pool or sum_pool that either keeps its last axis or reduces only that.
void emitPool(KernelBuilder &kernel, Operation *pool, const Epilogue &epilogue);

void emitMatmul(KernelBuilder &kernel, MatmulOp op, const Epilogue &epilogue);

/// Replaces each rescale under `root` by its one-instruction form, where that
/// provably gives the same codes.
void selectFmaRescales(Operation *root);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_KERNELS_H
