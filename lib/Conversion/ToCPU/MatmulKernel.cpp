// Neither operand of a matmul is known in advance, so both are packed at run
// time: one panel of the right side at a time, against all of the left.

#include "Band.h"
#include "Kernels.h"
#include "Tile.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::minmax {

/// Lays `count` columns of `rhs` out as a panel. Other columns are left as they
/// are: their sums are never stored.
static void packPanel(KernelBuilder &k, const Tile &tile, Pointer rhs,
                      Expr rowStride, Expr depth, Expr count, int32_t zeroPoint,
                      Pointer panel) {
  k.loop(k.index(0), depth, tile.dot.depth, [&](Expr step) {
    k.loopOverVectors(count, 1, [&](Expr column, int64_t width) {
      auto loadRow = [&](Expr row) {
        return (rhs + (row * rowStride + column)).load(width).to(tile.operand) -
               zeroPoint;
      };
      Pointer to = panel + (step * tile.columns() + column * tile.dot.depth);
      Expr first = loadRow(step);
      if (tile.dot.depth == 1)
        return to.store(first);
      Expr second = select(step + 1 < depth, loadRow(min(step + 1, depth - 1)),
                           first.constant(0));
      if (width > 1)
        return to.store(
            first.emit<vector::InterleaveOp>(Value(first), Value(second)));
      to.store(first);
      (to + 1).store(second);
    });
  });
}

void emitMatmul(KernelBuilder &k, MatmulOp op, const Epilogue &epilogue) {
  Exprs sizes = k.sizes(op.getLhs());
  Expr depth = sizes.pop_back_val(), rows = sizes.pop_back_val();
  Expr columns = epilogue.getColumnCount();
  Tile tile = Tile::choose(k.target.isa, op.getType().getElementType(),
                           getStaticValue(rows), getStaticValue(columns));
  Pointer lhs = k.input(op.getLhs()), rhs = k.input(op.getRhs());

  ThreadLocal left = k.scratch(tile.operand, rows * depth + tile.dot.depth);
  ThreadLocal panel =
      k.scratch(tile.operand, (depth + tile.dot.depth) * tile.columns());
  ThreadLocal buffer = k.scratch(tile.sum, k.index(tile.rows * tile.columns()));

  k.loopInParallel(
      k.product(sizes), divideCeil(columns, tile.columns()),
      [&](Expr batch, Expr thread, Expr firstPanel, Expr endPanel) {
        copyCentred(k, lhs + batch * rows * depth, left[thread], rows * depth,
                    op.getLhsZeroPoint());
        k.loop(firstPanel, endPanel, 1, [&](Expr index) {
          Expr column = index * tile.columns();
          packPanel(k, tile, rhs + (batch * depth * columns + column), columns,
                    depth, min(columns - column, tile.columns()),
                    op.getRhsZeroPoint(), panel[thread]);
          k.loop(k.index(0), rows, tile.rows, [&](Expr row) {
            SmallVector<Pointer> lhsRows;
            for (int64_t i = 0; i < tile.rows; ++i)
              lhsRows.push_back(left[thread] + min(row + i, rows - 1) * depth);
            tile.finish(k,
                        tile.accumulate(k, tile.start(k), lhsRows,
                                        panel[thread], depth),
                        buffer[thread], epilogue, batch * rows + row,
                        rows - row, column, columns - column,
                        getStaticValue(columns));
          });
        });
      });
}

} // namespace mlir::minmax
