// The size of the block of accumulators that a kernel keeps in registers, and
// the cost model that chooses it.

#ifndef MINMAX_LIB_CPU_PLAN_TILESHAPE_H
#define MINMAX_LIB_CPU_PLAN_TILESHAPE_H

#include "CPU/Targets/InstructionSet.h"

namespace mlir::minmax {

struct TileShape {
  /// Each row takes a general-purpose register for its address.
  static constexpr int64_t kMaxRows = 8, kMaxVectors = 8;

  const Microkernel &microkernel;
  int64_t lanes, rows, vectors;

  /// The quickest for a result of this size, which may be dynamic.
  static TileShape choose(const InstructionSet &isa,
                          const Microkernel &microkernel, int64_t rowCount,
                          int64_t columnCount);

  int64_t columns() const { return vectors * lanes; }
  /// The tile for a panel that starts `count` columns before the end.
  TileShape narrowedTo(int64_t count) const {
    return {microkernel, lanes, rows,
            std::min(vectors, llvm::divideCeilSigned(count, lanes))};
  }

  /// Cycles per step of the reduction, for a whole result of this size.
  double estimateCycles(int64_t rowCount, int64_t columnCount) const;
};

/// A stand-in for a dynamic size, when costs are compared.
inline int64_t guessSize(int64_t size) {
  return ShapedType::isDynamic(size) ? 960 : size;
}

/// Adds to the cycles of a layer's arithmetic those spent waiting for its
/// weights, which it reads `passes` times.
double addFetchCycles(double arithmetic, double weightBytes, int64_t passes);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_PLAN_TILESHAPE_H
