// The register tile at the heart of every matmul and convolution kernel, for
// integers and floats alike.

#ifndef MINMAX_LIB_CPU_KERNELS_TILE_H
#define MINMAX_LIB_CPU_KERNELS_TILE_H

#include "Epilogue.h"

#include "CPU/Plan/TileShape.h"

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
/// into panels of `columns`, which the microkernel packs.
struct Tile : TileShape {
  /// Calls `body` with the tile for the panel at `column` of `count`, and the
  /// number of its columns that are real.
  void withPanel(KernelBuilder &kernel, Expr column, Expr count,
                 function_ref<void(const Tile &, Expr)> body) const;

  /// The tile's rows from `first` on, of `count`, which is known to be at least
  /// `least`. At the end it takes some rows again rather than run over.
  Exprs listRows(Expr first, Expr count, int64_t least) const;

  /// Sums that start from `bias`, one per column, or from zero.
  Exprs start(KernelBuilder &kernel, std::optional<Pointer> bias = {}) const;

  /// From accumulators as [row][vector] to the blocks that the microkernel
  /// works on, or back.
  Exprs swapRowsAndBlocks(ArrayRef<Expr> sums) const;

  /// The place among those of the `block`th from the left, at row `top`.
  int64_t locateBlock(int64_t top, int64_t block) const {
    return (top + block % microkernel.rows) * vectors +
           block / microkernel.rows;
  }

  /// Adds to the blocks `sums` the products of `length` elements of each row
  /// with `panel`. A row is read up to whole steps.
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

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_KERNELS_TILE_H
