// A forward walk for rewrites that each look only at an op and its producers.
// It visits every op once, so time is linear and the order is fixed.

#ifndef MINMAX_DIALECT_REWRITING_H
#define MINMAX_DIALECT_REWRITING_H

#include "mlir/IR/Builders.h"

namespace mlir::minmax {

/// Calls `rewrite` on each op under `root`, producers first, with a builder
/// placed before it. A value that it returns replaces the op's first result;
/// the op and its producers are then erased if nothing else uses them.
void rewriteInOrder(
    Operation *root,
    function_ref<Value(ImplicitLocOpBuilder &, Operation *)> rewrite);

/// Expresses each `tensor.dim` in terms of the earliest tensors it can. Left as
/// it is, it counts as a use of its tensor, which prevents fusion and erasure.
void resolveSizes(Operation *root);

/// Erases all unused ops without side effects under `root`.
void eraseDeadOps(Operation *root);

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_REWRITING_H
