// Outlier channel splitting.

#ifndef MINMAX_NUMERICS_OUTLIERS_H
#define MINMAX_NUMERICS_OUTLIERS_H

#include "minmax/Numerics/Range.h"

#include <cstdint>
#include <vector>

namespace mlir::minmax {

/// A channel that is fed to a layer as `n` copies of an `n`th of its value adds
/// the same to each sum, but stretches the tensor's range `n` times less.
struct ChannelSplit {
  /// Per channel.
  std::vector<int32_t> copies;
  /// The greatest magnitude that is left.
  double limit = 0;

  /// The split with the least limit that adds at most `budget` channels.
  static ChannelSplit choose(llvm::ArrayRef<float> magnitudes, int64_t budget);

  /// Each added channel costs time, and the last ones often gain little.
  /// Returns the least multiple of `step` that does nearly as well as all of
  /// `budget`.
  static int64_t trimBudget(llvm::ArrayRef<float> magnitudes, int64_t budget,
                            int64_t step);
};

} // namespace mlir::minmax

#endif // MINMAX_NUMERICS_OUTLIERS_H
