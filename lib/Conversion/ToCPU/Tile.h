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
  /// f32 and f32, or i16 and i32.
  Type operand, sum;
  int64_t lanes, rows, vectors;

  /// The quickest tile for a result of this size, which may be dynamic.
  static Tile choose(const InstructionSet &isa, Type sum, int64_t rowCount,
                     int64_t columnCount);

  int64_t columns() const { return vectors * lanes; }
  /// Rounds a reduction's length up to whole steps.
  int64_t pad(int64_t length) const {
    return llvm::divideCeilSigned(length, dot.depth) * dot.depth;
  }
  /// Cycles per step of the reduction, for a whole result of this size.
  double estimateCycles(int64_t rowCount, int64_t columnCount) const;

  /// Appends `length` rows of one panel, of which `count` columns are real.
  /// `element(column, k)` gives a weight.
  template <typename T, typename Element>
  void appendPanel(std::vector<T> &packed, int64_t count, int64_t length,
                   Element element) const {
    size_t start = packed.size();
    packed.resize(start + pad(length) * columns());
    for (int64_t column = 0; column < std::min(count, columns()); ++column) {
      T *step = &packed[start + column * dot.depth];
      for (int64_t k = 0; k < length; step += columns() * dot.depth)
        for (int64_t i = 0; i < dot.depth && k < length; ++i)
          step[i] = element(column, k++);
    }
  }

  /// Sums that start from `bias`, one per column, or from zero.
  Exprs start(KernelBuilder &kernel, std::optional<Pointer> bias = {}) const;

  /// Adds the products of `length` elements of each row with `panel`. A row is
  /// read up to `pad(length)`.
  Exprs accumulate(KernelBuilder &kernel, ArrayRef<Expr> sums,
                   ArrayRef<Pointer> lhs, Pointer panel, Expr length,
                   std::optional<Prefetch> prefetch = {}) const;

  /// The share of fetching `next`, a panel of `length`, that falls to the tile
  /// at `row` of `rowCount`. Sharing keeps memory busy through all of them.
  Prefetch spreadPrefetch(Pointer next, int64_t length, Expr row,
                          int64_t rowCount) const;

  void store(ArrayRef<Expr> sums, Pointer out, int64_t rowStride) const;

  /// Passes the sums that lie inside the result to the epilogue, by way of
  /// `buffer`, which keeps the epilogue's code to one row.
  void finish(KernelBuilder &kernel, ArrayRef<Expr> sums, Pointer buffer,
              const Epilogue &epilogue, Expr firstRow, Expr rowsLeft,
              Expr firstColumn, Expr columnsLeft, int64_t columnCount) const;
  /// The same for `rowCount` rows of sums that are in `buffer` already.
  void finishRows(KernelBuilder &kernel, Pointer buffer,
                  const Epilogue &epilogue, Expr firstRow, Expr rowCount,
                  Expr firstColumn, Expr columnsLeft,
                  int64_t columnCount) const;
};

/// Adds to the cycles of a layer's arithmetic those spent waiting for its
/// weights, which it reads `passes` times.
double addFetchCycles(double arithmetic, double weightBytes, int64_t passes);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_TILE_H
