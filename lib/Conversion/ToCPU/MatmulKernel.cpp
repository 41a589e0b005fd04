// Neither operand of a matmul is known in advance, so both are packed at run
// time: all of the right side, then a block of rows of the left at a time. Each
// block goes on through the rowwise stages, such as a softmax.
//
// Bytes have no room to be centred on their zero points. So their sums start
// from one term per row and one per column, which make up for that.

#include "Codes.h"
#include "Kernels.h"
#include "RowStages.h"
#include "Tile.h"

namespace mlir::minmax {
namespace {

constexpr int64_t kBlockRows = 48;

/// One thread's packed operands, and the terms of their rows and columns.
struct Buffers {
  Pointer left, rowTerms, right, columnTerms, tile;
};

class MatmulKernel {
public:
  MatmulKernel(KernelBuilder &kernel, ArrayRef<FusedGroup> groups)
      : k(kernel), op(cast<MatmulOp>(groups.front().anchor)),
        dot(k.target.isa.getDot(op.getType().getElementType())),
        encoding(k.b, dot, op.getLhsZeroPoint()), batch(k.sizes(op.getLhs())),
        depth(batch.pop_back_val()), rows(batch.pop_back_val()),
        columns(k.sizes(op).back()), width(encoding.width(k.target.isa)),
        rowStride(roundUp(depth, width)),
        paddedDepth(roundUp(depth, dot.depth)),
        tile(Tile::choose(k.target.isa, dot, getStaticValue(rows),
                          getStaticValue(columns))),
        height(llvm::divideCeilSigned(groups.size() > 1
                                          ? RowStages::chooseHeight(groups)
                                          : int64_t{kBlockRows},
                                      tile.rows) *
               tile.rows),
        leastHeight(getStaticValue(rows) >= tile.rows ? tile.rows : 1),
        stages(k, groups, height + leastHeight - 1) {}

  void emit();

private:
  bool hasRowTerms() { return dot.takesBytes() && op.getRhsZeroPoint() != 0; }
  Expr repeat(int32_t operand) {
    return splat(emitConstant(k.b, encoding.element, operand), width);
  }
  void packRows(Pointer lhs, Expr count, Pointer packed, Pointer terms);
  void packPanel(const Tile &own, Pointer rhs, Expr count, Pointer panel);
  void computeColumnTerms(const Tile &own, Pointer panel, Pointer terms);
  void
  forEachPanel(function_ref<void(const Tile &, Expr column, Expr count)> body);
  void multiply(const Buffers &buffers, Expr firstRow, Expr rowCount);

  KernelBuilder &k;
  MatmulOp op;
  const DotStep &dot;
  Encoding encoding;
  Exprs batch;
  Expr depth, rows, columns;
  int64_t width;
  Expr rowStride, paddedDepth;
  Tile tile;
  /// The last block also takes rows that are too few to make one of their own.
  int64_t height, leastHeight;
  RowStages stages;
};

void MatmulKernel::packRows(Pointer lhs, Expr count, Pointer packed,
                            Pointer terms) {
  k.loop(count, [&](Expr row) {
    Pointer to = packed + row * rowStride;
    if (hasRowTerms())
      (to + max(rowStride - width, 0)).store(repeat(0));
    encoding.copy(k, lhs + row * depth, to, depth);
  });
  if (!hasRowTerms())
    return;
  // Apart from the copy, so that no load waits for two stores.
  k.loop(count, [&](Expr row) {
    Pointer from = packed + row * rowStride;
    Expr parts = k.fold(
        k.index(0), rowStride, width, k.zeros(terms.element, tile.lanes),
        [&](Expr i, const Exprs &sums) {
          return Exprs{dot.emit(sums[0], (from + i).load(width), repeat(1))};
        },
        /*unrolled=*/4)[0];
    Expr sum = reduceLanes(parts, [](Expr a, Expr b) { return a + b; });
    (terms + row)
        .store((depth.to(terms.element) * encoding.zero - sum) *
               op.getRhsZeroPoint());
  });
}

/// Lays `count` columns of `rhs` out as a panel. Other columns are left as they
/// are: their sums are never stored.
void MatmulKernel::packPanel(const Tile &own, Pointer rhs, Expr count,
                             Pointer panel) {
  int32_t zeroPoint = dot.takesBytes() ? 0 : op.getRhsZeroPoint();
  int64_t known = getStaticValue(depth);
  bool isRagged = ShapedType::isDynamic(known) || known % dot.depth != 0;
  k.loop(k.index(0), depth, dot.depth, [&](Expr step) {
    k.loopOverVectors(count, width, [&](Expr column, int64_t lanes) {
      Exprs parts;
      for (int64_t i = 0; i < dot.depth; ++i) {
        bool isSure = i == 0 || !isRagged;
        Expr row = isSure ? step + i : min(step + i, depth - 1);
        Expr part =
            (rhs + (row * columns + column)).load(lanes).to(encoding.element) -
            zeroPoint;
        parts.push_back(
            isSure ? part : select(step + i < depth, part, part.constant(0)));
      }
      (panel + (step * own.columns() + column * dot.depth))
          .store(interleave(parts));
    });
  });
}

void MatmulKernel::computeColumnTerms(const Tile &own, Pointer panel,
                                      Pointer terms) {
  Exprs sums(own.vectors, k.zeros(terms.element, own.lanes));
  if (encoding.zero != 0)
    sums = k.fold(k.index(0), depth, dot.depth, sums, [&](Expr i, Exprs next) {
      for (auto [vector, sum] : llvm::enumerate(next))
        sum = dot.emit(
            sum, repeat(encoding.zero),
            (panel + (i * own.columns() + vector * width)).load(width));
      return next;
    });
  Expr all = concat(sums);
  terms.store(all.constant(0) - all);
}

void MatmulKernel::forEachPanel(
    function_ref<void(const Tile &, Expr, Expr)> body) {
  k.loop(k.index(0), columns, tile.columns(), [&](Expr column) {
    tile.withPanel(k, column, columns, [&](const Tile &own, Expr count) {
      body(own, column, count);
    });
  });
}

void MatmulKernel::multiply(const Buffers &buffers, Expr firstRow,
                            Expr rowCount) {
  forEachPanel([&](const Tile &own, Expr column, Expr count) {
    k.loop(k.index(0), rowCount, own.rows, [&](Expr first) {
      Exprs indices = own.listRows(first, rowCount, leastHeight);
      Exprs sums = own.start(k, buffers.columnTerms + column);
      SmallVector<Pointer> lhs;
      for (auto [number, row] : llvm::enumerate(indices)) {
        lhs.push_back(buffers.left + row * rowStride);
        if (hasRowTerms())
          for (Expr &sum :
               MutableArrayRef(sums).slice(number * own.vectors, own.vectors))
            sum = sum + splat((buffers.rowTerms + row).load(), own.lanes);
      }
      sums = own.accumulate(k, sums, lhs, buffers.right + column * paddedDepth,
                            depth);
      own.finish(k, sums, buffers.tile, stages.front(), firstRow, indices,
                 column, count);
    });
  });
}

void MatmulKernel::emit() {
  Type sum = dot.getSumType(k.b);
  int64_t mostRows = height + leastHeight - 1;
  Expr paddedColumns = roundUp(columns, tile.columns());
  ThreadLocal left = k.scratch(encoding.element, rowStride * mostRows + width);
  ThreadLocal rowTerms = k.scratch(sum, k.index(mostRows));
  ThreadLocal right = k.scratch(encoding.element, paddedDepth * paddedColumns);
  ThreadLocal columnTerms = k.scratch(sum, paddedColumns);
  ThreadLocal sums = k.scratch(sum, k.index(tile.rows * tile.columns()));

  k.loopInParallel(
      k.product(batch), divideCeil(rows - (leastHeight - 1), height),
      [&](Expr matrix, Expr thread, Expr firstBlock, Expr endBlock) {
        Buffers buffers{left[thread], rowTerms[thread], right[thread],
                        columnTerms[thread], sums[thread]};
        Pointer rhs = k.input(op.getRhs()) + matrix * depth * columns;
        forEachPanel([&](const Tile &own, Expr column, Expr count) {
          Pointer panel = buffers.right + column * paddedDepth;
          packPanel(own, rhs + column, count, panel);
          computeColumnTerms(own, panel, buffers.columnTerms + column);
        });
        k.loop(firstBlock, endBlock, 1, [&](Expr block) {
          Expr rest = rows - block * height,
               first = matrix * rows + block * height;
          Expr count =
              select(rest < height + leastHeight, rest, k.index(height));
          packRows(k.input(op.getLhs()) + first * depth, count, buffers.left,
                   buffers.rowTerms);
          stages.emit(thread, first, count,
                      [&] { multiply(buffers, first, count); });
        });
      });
}

} // namespace

void emitMatmul(KernelBuilder &kernel, ArrayRef<FusedGroup> stages) {
  MatmulKernel(kernel, stages).emit();
}

} // namespace mlir::minmax
