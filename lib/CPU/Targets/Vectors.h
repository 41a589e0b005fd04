// Rearranges the lanes of vectors. They may be of any width, which LLVM cuts
// into registers, and a scalar counts as a vector of one lane.

#ifndef MINMAX_LIB_CPU_TARGETS_VECTORS_H
#define MINMAX_LIB_CPU_TARGETS_VECTORS_H

#include "minmax/Dialect/Emitter.h"

namespace mlir::minmax {

using Exprs = SmallVector<Expr>;

int64_t widthOf(Expr vector);

Expr splat(Expr scalar, int64_t width);

/// 0, 1, 2 and so on, as i32.
Expr countLanes(ImplicitLocOpBuilder &b, int64_t width);

/// Sets the first `count` of `width` lanes.
Expr maskFirst(Expr count, int64_t width);

/// The same bits, as lanes of `element`.
Expr reinterpret(Expr vector, Type element);

/// Lane `i` of the result is lane `source(i)` of `vector`.
Expr permute(Expr vector, int64_t width, function_ref<int64_t(int64_t)> source);

/// Lanes past the end of `vector` repeat its start.
Expr slice(Expr vector, int64_t first, int64_t width);

/// The parts, which must be of one type, end to end.
Expr concat(ArrayRef<Expr> parts);

/// The first lane of each part, then the second of each, and so on.
Expr interleave(ArrayRef<Expr> parts);

/// Joins the upper half of the lanes to the lower until one is left. The width
/// must be a power of two.
Expr reduceLanes(Expr vector, function_ref<Expr(Expr, Expr)> join);

/// Applies `step` to each run of `width` lanes. The last is filled up for it.
Expr mapRuns(Expr vector, int64_t width, function_ref<Expr(Expr)> step);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_TARGETS_VECTORS_H
