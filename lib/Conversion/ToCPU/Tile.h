// The register tile at the heart of every matmul and convolution kernel, for
// integers and floats alike.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_TILE_H
#define MINMAX_LIB_CONVERSION_TOCPU_TILE_H

#include "Epilogue.h"

namespace mlir::minmax {

/// Memory that a tile asks for while it computes: `stride` elements further on
/// with each element of the reduction.
struct Prefetch {
  Pointer start;
  int64_t stride;
};

/// `rows` by `columns` sums, held in registers while the products are added.
///
/// Rows of the left operand are read where they lie. The right operand is cut
/// into panels of `columns`, each stored as [step][column][depth].
struct Tile {
  const DotStep &dot;
  int64_t lanes, rows, vectors;

  /// The quickest tile for a result of this size, which may be dynamic.
  static Tile choose(const InstructionSet &isa, const DotStep &dot,
                     int64_t rowCount, int64_t columnCount);

  int64_t columns() const { return vectors * lanes; }
  /// The tile for a panel that starts `count` columns before the end.
  Tile narrowedTo(int64_t count) const {
    return {dot, lanes, rows,
            std::min(vectors, llvm::divideCeilSigned(count, lanes))};
  }
  /// Cycles per step of the reduction, for a whole result of this size.
  double estimateCycles(int64_t rowCount, int64_t columnCount) const;

  /// Appends `length` rows of one panel, of which `count` columns are real.
  /// `column(i)` points to the weights of one of them.
  template <typename T, typename Column>
  void appendPanel(std::vector<T> &packed, int64_t count, int64_t length,
                   Column column) const {
    size_t start = packed.size();
    packed.resize(start + dot.pad(length) * columns());
    for (int64_t i = 0; i < std::min(count, columns()); ++i) {
      const auto *from = column(i);
      T *step = &packed[start + i * dot.depth];
      for (int64_t k = 0; k < length; step += columns() * dot.depth)
        for (int64_t j = 0; j < dot.depth && k < length; ++j)
          step[j] = static_cast<T>(from[k++]);
    }
  }

  /// Calls `body` with the tile for the panel at `column` of `count`, and the
  /// number of its columns that are real.
  void withPanel(KernelBuilder &kernel, Expr column, Expr count,
                 function_ref<void(const Tile &, Expr)> body) const;

  /// The tile's rows from `first` on, of `count`, which is known to be at least
  /// `least`. At the end it takes some rows again rather than run over.
  Exprs listRows(Expr first, Expr count, int64_t least) const;

  /// Sums that start from `bias`, one per column, or from zero.
  Exprs start(KernelBuilder &kernel, std::optional<Pointer> bias = {}) const;

  /// Adds the products of `length` elements of each row with `panel`. A row is
  /// read up to whole steps.
  Exprs accumulate(KernelBuilder &kernel, ArrayRef<Expr> sums,
                   ArrayRef<Pointer> lhs, Pointer panel, Expr length,
                   std::optional<Prefetch> prefetch = {}) const;

  /// The share of fetching `next`, a panel of `length`, that falls to the tile
  /// at `row` of `rowCount`. Sharing keeps memory busy through all of them.
  Prefetch spreadPrefetch(Pointer next, int64_t length, Expr row,
                          int64_t rowCount) const;

  void store(ArrayRef<Expr> sums, Pointer out, int64_t rowStride) const;

  /// Passes `width` sums of each row to the epilogue. `rowIndices` are from
  /// `listRows`, and count from `firstRow`. `buffer` has room for the tile.
  void finish(KernelBuilder &kernel, ArrayRef<Expr> sums, Pointer buffer,
              const Epilogue &epilogue, Expr firstRow,
              ArrayRef<Expr> rowIndices, Expr firstColumn, Expr width) const;
};

/// Adds to the cycles of a layer's arithmetic those spent waiting for its
/// weights, which it reads `passes` times.
double addFetchCycles(double arithmetic, double weightBytes, int64_t passes);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_TILE_H
