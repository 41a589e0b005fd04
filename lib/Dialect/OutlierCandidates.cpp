#include "minmax/Dialect/OutlierCandidates.h"

#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Stats.h"

namespace mlir::minmax {

SmallVector<std::pair<LinearOp, PinOp>> findOutlierCandidates(Operation *root) {
  SmallVector<std::pair<LinearOp, PinOp>> candidates;
  DenseSet<Block *> hasNorm;
  root->walk([&](NormOp norm) { hasNorm.insert(norm->getBlock()); });
  root->walk([&](LinearOp layer) {
    auto pin = skipReshapes(layer.getInput()).getDefiningOp<PinOp>();
    if (pin && hasNorm.contains(layer->getBlock()) &&
        isa_and_present<NormOp, MapOp, ClampOp, MulOp>(
            unpin(pin).getDefiningOp()))
      candidates.emplace_back(layer, pin);
  });
  return candidates;
}

} // namespace mlir::minmax
