#include "Tile.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

namespace mlir::minmax {

/// Each row takes a general-purpose register for its address.
static constexpr int64_t kMaxRows = 6;
static constexpr int64_t kMaxVectors = 8;
/// Stands in for a dynamic size when costs are compared.
static constexpr int64_t kLargeSize = 960;

double Tile::estimateCycles(int64_t rowCount, int64_t columnCount) const {
  auto countTiles = [](int64_t size, int64_t step) {
    return static_cast<double>(llvm::divideCeil(
        ShapedType::isDynamic(size) ? kLargeSize : size, step));
  };
  // Two dot steps or two loads issue per cycle, and a sum waits for its last
  // step. Loads also take issue slots.
  auto dots = static_cast<double>(rows * vectors);
  auto loads = static_cast<double>(rows + vectors);
  constexpr double kLatency = 4;
  double cycles = std::max({dots / 2, loads / 2, kLatency}) + loads / 8;
  return cycles * countTiles(rowCount, rows) *
         countTiles(columnCount, columns());
}

Tile Tile::choose(const InstructionSet &isa, Type sum, int64_t rowCount,
                  int64_t columnCount) {
  const DotStep &dot = isa.getDot(sum);
  Type operand = sum.isF32() ? sum : IntegerType::get(sum.getContext(), 16);
  std::optional<Tile> best;
  for (int64_t rows = 1; rows <= kMaxRows; ++rows) {
    for (int64_t vectors = 1; vectors <= kMaxVectors; ++vectors) {
      // A single row uses each vector of the panel straight from memory.
      int64_t operands = rows == 1 ? 1 : vectors + 1;
      if (rows * vectors + operands + dot.temporaries > isa.registers)
        break;
      Tile tile{dot, operand, sum, isa.lanes, rows, vectors};
      if (!best || tile.estimateCycles(rowCount, columnCount) <
                       best->estimateCycles(rowCount, columnCount))
        best.emplace(tile);
    }
  }
  return best.value_or(Tile{dot, operand, sum, isa.lanes, 1, 1});
}

Exprs Tile::start(KernelBuilder &kernel, std::optional<Pointer> bias) const {
  Exprs row, sums;
  for (int64_t vector = 0; vector < vectors; ++vector)
    row.push_back(bias ? (*bias + vector * lanes).load(lanes)
                       : kernel.zeros(sum, lanes));
  for (int64_t i = 0; i < rows; ++i)
    sums.append(row);
  return sums;
}

/// The next `depth` elements of a row, repeated in every lane.
static Expr broadcastStep(const Tile &tile, Pointer row) {
  Expr lanes = splat(row.as(tile.sum).load(), tile.lanes);
  return lanes.emit<vector::BitCastOp>(
      VectorType::get(tile.lanes * tile.dot.depth, tile.operand), Value(lanes));
}

Exprs Tile::accumulate(KernelBuilder &kernel, ArrayRef<Expr> sums,
                       ArrayRef<Pointer> lhs, Pointer panel, Expr length,
                       std::optional<Prefetch> prefetch) const {
  int64_t width = lanes * dot.depth;
  return kernel.fold(
      kernel.index(0), length, dot.depth, sums, [&](Expr k, Exprs next) {
        if (prefetch)
          (prefetch->start + k * prefetch->stride).prefetch();
        Exprs rhs;
        for (int64_t vector = 0; vector < vectors; ++vector)
          rhs.push_back(
              (panel + k * columns() + vector * width).load(width).to(operand));
        for (int64_t row = 0; row < rows; ++row) {
          Expr left = broadcastStep(*this, lhs[row] + k);
          for (int64_t vector = 0; vector < vectors; ++vector)
            next[row * vectors + vector] =
                dot.emit(next[row * vectors + vector], left, rhs[vector]);
        }
        return next;
      });
}

Prefetch Tile::spreadPrefetch(Pointer next, int64_t length, Expr row,
                              int64_t rowCount) const {
  int64_t stride =
      llvm::divideCeilSigned(columns(), llvm::divideCeilSigned(rowCount, rows));
  return {next + row / rows * (length * stride), stride};
}

void Tile::store(ArrayRef<Expr> sums, Pointer out, int64_t rowStride) const {
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t vector = 0; vector < vectors; ++vector)
      (out + (row * rowStride + vector * lanes))
          .store(sums[row * vectors + vector]);
}

void Tile::finish(KernelBuilder &kernel, ArrayRef<Expr> sums, Pointer buffer,
                  const Epilogue &epilogue, Expr firstRow, Expr rowsLeft,
                  Expr firstColumn, Expr columnsLeft,
                  int64_t columnCount) const {
  store(sums, buffer, columns());
  finishRows(kernel, buffer, epilogue, firstRow, min(rowsLeft, rows),
             firstColumn, columnsLeft, columnCount);
}

void Tile::finishRows(KernelBuilder &kernel, Pointer buffer,
                      const Epilogue &epilogue, Expr firstRow, Expr rowCount,
                      Expr firstColumn, Expr columnsLeft,
                      int64_t columnCount) const {
  int64_t divisor =
      ShapedType::isDynamic(columnCount) ? 1 : std::gcd(columnCount, columns());
  Expr count = divisor == columns() ? kernel.index(columns())
                                    : min(columnsLeft, columns());
  kernel.loop(rowCount, [&](Expr row) {
    kernel.loopOverVectors(
        count, std::min<int64_t>(vectors, 2),
        [&](Expr column, int64_t width) {
          epilogue.emit(firstRow + row, firstColumn + column, width,
                        (buffer + (row * columns() + column)).load(width));
        },
        divisor);
  });
}

double addFetchCycles(double arithmetic, double weightBytes, int64_t passes) {
  // Bytes per cycle: from memory the first time, then from the last cache.
  constexpr double kMemoryRate = 6, kCacheRate = 20;
  double fetch = weightBytes / kMemoryRate +
                 weightBytes * static_cast<double>(passes - 1) / kCacheRate;
  // Prefetching hides most of the shorter of the two.
  return std::max(arithmetic, fetch) + std::min(arithmetic, fetch) / 4;
}

} // namespace mlir::minmax
