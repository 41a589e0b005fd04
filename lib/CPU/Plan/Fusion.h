// Groups ops so that each group is one loop nest, and groups into kernels.

#ifndef MINMAX_LIB_CPU_PLAN_FUSION_H
#define MINMAX_LIB_CPU_PLAN_FUSION_H

#include "minmax/Dialect/Ops.h"
#include "minmax/Dialect/Reshapes.h"

namespace mlir::minmax {

/// Ops whose results have the same rows and columns, which are the last axis.
/// Only the last result is used outside.
struct FusedGroup {
  /// The op that is not pointwise, if there is one.
  Operation *anchor = nullptr;
  /// In program order. A reshape that keeps the last axis counts as pointwise.
  SmallVector<Operation *> pointwise;
  Operation *last = nullptr;

  Value result() const { return last->getResult(0); }
  SmallVector<Operation *> getOps() const;
  /// Whether each row of the result needs only that row of the operands.
  bool isRowwise() const;
};

/// The groups of one kernel, in program order. If there are several they have
/// the same rows, and are rowwise but for the first, which may be a matmul's.
using Stages = SmallVector<FusedGroup, 1>;

/// Whether `op` reduces, gathers or concatenates along the last axis alone.
bool actsAlongRows(Operation *op);

/// The kernels of one block, in program order. They cover its pointwise minmax
/// ops, and each other op that has a generator.
SmallVector<Stages> fuse(Block &block);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_PLAN_FUSION_H
