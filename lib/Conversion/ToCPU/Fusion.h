// Groups ops so that each group becomes one kernel.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_FUSION_H
#define MINMAX_LIB_CONVERSION_TOCPU_FUSION_H

#include "minmax/Dialect/Ops.h"

namespace mlir::minmax {

/// Ops with results of one shape, of which only the last is used outside.
struct FusedGroup {
  /// The op that is not pointwise, if there is one.
  Operation *anchor = nullptr;
  /// In program order.
  SmallVector<Operation *> pointwise;
  Operation *last = nullptr;
};

/// The groups of one block, in program order. They cover its pointwise minmax
/// ops and those for which `isAnchor` holds.
SmallVector<FusedGroup> fuse(Block &block,
                             function_ref<bool(Operation *)> isAnchor);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_FUSION_H
