// Chooses the plan of a kernel by estimated cycles.

#ifndef MINMAX_LIB_CPU_PLAN_PLANNER_H
#define MINMAX_LIB_CPU_PLAN_PLANNER_H

#include "KernelPlan.h"

namespace mlir::minmax {

struct Planner {
  const InstructionSet &isa;
  /// The number of threads to size tasks for.
  int64_t threads;
  /// Whether floats must come out as those of plain loops, to the bit.
  bool hasExactFloats;

  KernelPlan plan(const Stages &stages) const;

private:
  /// The dot-product microkernel for the operands of `anchor`.
  const Microkernel &getMicrokernel(Operation *anchor) const;
  /// The cheaper of the dot-product and the matrix tile, for a result of this
  /// size whose reduction goes in runs of `depth`.
  TileShape chooseTile(Operation *anchor, int64_t rows, int64_t columns,
                       int64_t depth) const;

  KernelPlan planMatmul(const Stages &stages) const;
  KernelPlan planGrouped(GroupedLinearOp op, int64_t rows) const;
  KernelPlan planDepthwise(const Layer &layer) const;

  KernelPlan planDirect(const Layer &layer) const;
  int64_t chooseDirectBand(const Layer &layer, const TileShape &tile,
                           bool isSplit) const;
  /// Null unless one beats the usual microkernel.
  const Microkernel *chooseSaturating(const Layer &layer) const;
  /// Null unless it is exact, and beats the direct kernel.
  std::optional<KernelPlan> planWinograd(const Layer &layer) const;
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_PLAN_PLANNER_H
