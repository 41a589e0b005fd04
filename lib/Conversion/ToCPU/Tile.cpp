#include "Tile.h"

namespace mlir::minmax {

/// Each row takes a general-purpose register for its address.
static constexpr int64_t kMaxRows = 8;
static constexpr int64_t kMaxVectors = 8;
/// Stands in for a dynamic size when costs are compared.
static constexpr int64_t kLargeSize = 960;

double Tile::estimateCycles(int64_t rowCount, int64_t columnCount) const {
  // Two dot steps or two loads issue per cycle, and a sum waits for its last
  // step. Loads also take issue slots.
  auto cyclesPerStep = [&](int64_t width) {
    auto dots = static_cast<double>(rows * width);
    auto loads = static_cast<double>(rows + width);
    // A step that adds apart from multiplying waits only for the add.
    double latency = dot.temporaries == 0 ? 4 : 2;
    // A long panel comes from the second cache, at about 1.5 cycles a vector.
    double fetch = 1.5 * static_cast<double>(width);
    // Codes are narrowed four vectors at a time.
    double narrowing = width % 4 == 0 ? 1 : 1.05;
    return (std::max({dots / 2, loads / 2, latency, fetch}) + loads / 8) *
           narrowing;
  };
  auto orLarge = [](int64_t size) {
    return ShapedType::isDynamic(size) ? kLargeSize : size;
  };
  int64_t panels = orLarge(columnCount) / columns(),
          rest = orLarge(columnCount) % columns();
  double cycles = cyclesPerStep(vectors) * static_cast<double>(panels) +
                  (rest == 0 ? 0 : cyclesPerStep(narrowedTo(rest).vectors));
  return cycles *
         static_cast<double>(llvm::divideCeilSigned(orLarge(rowCount), rows));
}

Tile Tile::choose(const InstructionSet &isa, const DotStep &dot,
                  int64_t rowCount, int64_t columnCount) {
  Tile best{dot, isa.lanes, 1, 1};
  for (int64_t rows = 1; rows <= kMaxRows; ++rows) {
    for (int64_t vectors = 1; vectors <= kMaxVectors; ++vectors) {
      // A single row uses each vector of the panel straight from memory.
      int64_t operands = dot.chain * (rows == 1 ? 1 : vectors + 1);
      if (rows * vectors + operands + dot.temporaries > isa.registers ||
          (rows > 2 && vectors > 4))
        break;
      if (Tile{dot, isa.lanes, rows, vectors}.estimateCycles(rowCount,
                                                             columnCount) <
          best.estimateCycles(rowCount, columnCount)) {
        best.rows = rows;
        best.vectors = vectors;
      }
    }
  }
  return best;
}

void Tile::withPanel(KernelBuilder &kernel, Expr column, Expr count,
                     function_ref<void(const Tile &, Expr)> body) const {
  auto whole = [&] { body(*this, kernel.index(columns())); };
  int64_t known = getStaticValue(count);
  if (ShapedType::isDynamic(known))
    return kernel.branch(
        count - column < columns(), [&] { body(*this, count - column); },
        whole);
  int64_t rest = known % columns();
  auto last = [&] { body(narrowedTo(rest), kernel.index(rest)); };
  if (rest == 0 || rest == known)
    return rest == 0 ? whole() : last();
  kernel.branch(column < known - rest, whole, last);
}

Exprs Tile::listRows(Expr first, Expr count, int64_t least) const {
  Expr start = least >= rows ? min(first, count - rows) : first;
  Exprs all{start};
  for (int64_t row = 1; row < rows; ++row)
    all.push_back(least >= rows ? start + row : min(start + row, count - 1));
  return all;
}

Exprs Tile::start(KernelBuilder &kernel, std::optional<Pointer> bias) const {
  Exprs row, sums;
  for (int64_t vector = 0; vector < vectors; ++vector)
    row.push_back(bias ? (*bias + vector * lanes).load(lanes)
                       : kernel.zeros(dot.getSumType(kernel.b), lanes));
  for (int64_t i = 0; i < rows; ++i)
    sums.append(row);
  return sums;
}

Exprs Tile::accumulate(KernelBuilder &kernel, ArrayRef<Expr> sums,
                       ArrayRef<Pointer> lhs, Pointer panel, Expr length,
                       std::optional<Prefetch> prefetch) const {
  int64_t width = lanes * dot.depth;
  Type operand = dot.getOperandType(kernel.b);
  auto step = [&](Expr k, Exprs next) {
    if (prefetch)
      (prefetch->start + k * prefetch->stride).prefetch();
    auto chain = [&](function_ref<Expr(Expr)> load) {
      Exprs steps;
      for (int64_t i = 0; i < dot.chain; ++i)
        steps.push_back(load(k + i * dot.depth));
      return concat(steps);
    };
    Exprs rhs;
    for (int64_t vector = 0; vector < vectors; ++vector)
      rhs.push_back(chain([&](Expr at) {
        return (panel + at * columns() + vector * width)
            .load(width)
            .to(operand);
      }));
    for (int64_t row = 0; row < rows; ++row) {
      Expr left =
          chain([&](Expr at) { return dot.broadcast(lhs[row] + at, lanes); });
      for (int64_t vector = 0; vector < vectors; ++vector)
        next[row * vectors + vector] =
            dot.emit(next[row * vectors + vector], left, rhs[vector]);
    }
    return next;
  };
  return kernel.fold(kernel.index(0), length, dot.depth * dot.chain, sums,
                     step);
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
                  const Epilogue &epilogue, Expr firstRow,
                  ArrayRef<Expr> rowIndices, Expr firstColumn,
                  Expr width) const {
  int64_t known = getStaticValue(width);
  int64_t together =
      std::clamp<int64_t>(epilogue.getBestWidth() / columns(), 1, rows);
  if (ShapedType::isStatic(known) && !epilogue.isLong()) {
    for (int64_t row = 0; row < rows; row += together) {
      int64_t count = std::min(together, rows - row);
      Exprs own;
      for (Expr index : rowIndices.slice(row, count))
        own.push_back(firstRow + index);
      epilogue.emitRows(own, firstColumn, known,
                        concat(sums.slice(row * vectors, count * vectors)));
    }
    return;
  }
  store(sums, buffer, columns());
  Expr top = firstRow + rowIndices.front();
  Expr last = rowIndices.back() - rowIndices.front();
  if (ShapedType::isStatic(known))
    return kernel.loop(kernel.index(0), last + 1, together, [&](Expr first) {
      Exprs own, parts;
      for (int64_t i = 0; i < together; ++i) {
        Expr row = min(first + i, last);
        own.push_back(top + row);
        parts.push_back((buffer + row * columns()).load(columns()));
      }
      epilogue.emitRows(own, firstColumn, known, concat(parts));
    });
  kernel.loop(last + 1, [&](Expr row) {
    kernel.loopOverVectors(width, lanes, [&](Expr column, int64_t count) {
      epilogue.emit(top + row, firstColumn + column, count,
                    (buffer + (row * columns() + column)).load(count));
    });
  });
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
