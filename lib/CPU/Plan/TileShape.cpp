#include "TileShape.h"

namespace mlir::minmax {

double TileShape::estimateCycles(int64_t rowCount, int64_t columnCount) const {
  // Two microkernels or two loads issue per cycle, and a sum waits for its last
  // step. Loads also take issue slots.
  auto cyclesPerStep = [&](int64_t width) {
    auto steps = static_cast<double>(rows * width);
    auto loads = static_cast<double>(rows + width * microkernel.rows);
    // A step that adds apart from multiplying waits only for the add.
    double latency = microkernel.temporaries == 0 ? 4 : 2;
    // A long panel comes from the second cache, at about 1.5 cycles a vector.
    double fetch = 1.5 * static_cast<double>(width * microkernel.rows);
    // Codes are narrowed four vectors at a time.
    double narrowing = width % 4 == 0 ? 1 : 1.05;
    return (std::max({steps / 2, loads / 2, latency, fetch}) + loads / 8) *
           narrowing;
  };
  int64_t panels = guessSize(columnCount) / columns(),
          rest = guessSize(columnCount) % columns();
  double cycles = cyclesPerStep(vectors) * static_cast<double>(panels) +
                  (rest == 0 ? 0 : cyclesPerStep(narrowedTo(rest).vectors));
  return cycles *
         static_cast<double>(llvm::divideCeilSigned(guessSize(rowCount), rows));
}

TileShape TileShape::choose(const InstructionSet &isa,
                            const Microkernel &microkernel, int64_t rowCount,
                            int64_t columnCount) {
  TileShape best{microkernel, isa.lanes, microkernel.rows, 1};
  for (int64_t rows = best.rows; rows <= kMaxRows; rows += microkernel.rows) {
    for (int64_t vectors = 1; vectors <= kMaxVectors; ++vectors) {
      // A single row uses each vector of the panel straight from memory.
      int64_t operands =
          microkernel.unroll * (rows == 1 ? 1 : vectors * microkernel.rows + 1);
      if (rows * vectors + operands + microkernel.temporaries > isa.registers ||
          (rows > 2 && vectors > 4))
        break;
      if (TileShape{microkernel, isa.lanes, rows, vectors}.estimateCycles(
              rowCount, columnCount) <
          best.estimateCycles(rowCount, columnCount)) {
        best.rows = rows;
        best.vectors = vectors;
      }
    }
  }
  return best;
}

double addFetchCycles(double arithmetic, double weightBytes, int64_t passes) {
  // Bytes per cycle: from memory the first time, then from the last cache.
  constexpr double kMemoryRate = 8, kCacheRate = 20;
  double fetch = weightBytes / kMemoryRate +
                 weightBytes * static_cast<double>(passes - 1) / kCacheRate;
  // Prefetching hides most of the shorter of the two.
  return std::max(arithmetic, fetch) + std::min(arithmetic, fetch) / 4;
}

} // namespace mlir::minmax
