// Makes weights safe for a microkernel that can saturate.

#ifndef MINMAX_LIB_CPU_PLAN_WEIGHTSPLIT_H
#define MINMAX_LIB_CPU_PLAN_WEIGHTSPLIT_H

#include "Layer.h"

#include "CPU/Targets/InstructionSet.h"
#include "minmax/Numerics/SafeWeights.h"

namespace mlir::minmax {

/// Whether the integer product `anchor` can be made exact on such a
/// microkernel: its weights are nibbles, or can be split.
bool avoidsSaturation(Operation *anchor);

/// A layer's weights, as the sum of safe ones and a few that are left over.
struct WeightSplit {
  WeightSplit(const Layer &layer, const Microkernel &microkernel);

  /// As `Layer::readWeights`.
  std::vector<int8_t> safe;
  /// Of all filters. `starts` has one more entry than there are filters.
  std::vector<Excess> excess;
  std::vector<int32_t> starts = {0};
};

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_PLAN_WEIGHTSPLIT_H
