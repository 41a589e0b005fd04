#include "Tile.h"

namespace mlir::minmax {

void Tile::withPanel(KernelBuilder &kernel, Expr column, Expr count,
                     function_ref<void(const Tile &, Expr)> body) const {
  auto whole = [&] { body(*this, kernel.index(columns())); };
  int64_t known = getStaticValue(count);
  if (ShapedType::isDynamic(known))
    return kernel.branch(
        count - column < columns(), [&] { body(*this, count - column); },
        whole);
  int64_t rest = known % columns();
  auto last = [&] { body({narrowedTo(rest)}, kernel.index(rest)); };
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
    row.push_back(
        bias ? (*bias + vector * lanes).load(lanes)
             : kernel.zeros(microkernel.getAccumulatorType(kernel.b), lanes));
  for (int64_t i = 0; i < rows; ++i)
    sums.append(row);
  return sums;
}

Exprs Tile::swapRowsAndBlocks(ArrayRef<Expr> sums) const {
  Exprs swapped(sums);
  for (int64_t top = 0; top < rows; top += microkernel.rows) {
    for (int64_t vector = 0; vector < vectors; ++vector) {
      Exprs column;
      for (int64_t row = top; row < top + microkernel.rows; ++row)
        column.push_back(sums[row * vectors + vector]);
      for (auto [row, sum] :
           llvm::enumerate(microkernel.swapRowsAndBlocks(column)))
        swapped[(top + row) * vectors + vector] = sum;
    }
  }
  return swapped;
}

Exprs Tile::accumulate(KernelBuilder &kernel, ArrayRef<Expr> sums,
                       ArrayRef<Pointer> lhs, Pointer panel, Expr length,
                       std::optional<Prefetch> prefetch) const {
  int64_t height = microkernel.rows, width = lanes / height * microkernel.depth;
  Type operand = microkernel.getOperandType(kernel.b);
  auto step = [&](Expr k, Exprs next) {
    if (prefetch)
      (prefetch->start + k * prefetch->stride).prefetch();
    auto unrolled = [&](function_ref<Expr(Expr)> load) {
      Exprs steps;
      for (int64_t i = 0; i < microkernel.unroll; ++i)
        steps.push_back(load(k + i * microkernel.depth));
      return concat(steps);
    };
    Exprs rhs;
    for (int64_t block = 0; block < vectors * height; ++block)
      rhs.push_back(unrolled([&](Expr at) {
        return (panel + at * columns() + block * width).load(width).to(operand);
      }));
    for (int64_t top = 0; top < rows; top += height) {
      Expr left = unrolled([&](Expr at) {
        return microkernel.loadLhs(
            llvm::map_to_vector(lhs.slice(top, height),
                                [&](Pointer row) { return row + at; }),
            lanes);
      });
      for (int64_t block = 0; block < vectors * height; ++block) {
        Expr &sum = next[locateBlock(top, block)];
        sum = microkernel.emit(sum, left, rhs[block]);
      }
    }
    return next;
  };
  return kernel.fold(kernel.index(0), length,
                     microkernel.depth * microkernel.unroll, sums, step);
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

} // namespace mlir::minmax
