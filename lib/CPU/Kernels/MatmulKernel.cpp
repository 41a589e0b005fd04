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

/// The packed operands, and the terms of their rows and columns.
struct Buffers {
  Pointer left, rowTerms, right, columnTerms, tile;
};

class MatmulKernel {
public:
  MatmulKernel(KernelBuilder &kernel, const KernelPlan &plan,
               ArrayRef<FusedGroup> groups)
      : k(kernel), op(cast<MatmulOp>(groups.front().anchor)),
        microkernel(plan.tile.microkernel),
        encoding(k.b, microkernel, op.getLhsZeroPoint()),
        batch(k.sizes(op.getLhs())), depth(batch.pop_back_val()),
        rows(batch.pop_back_val()), columns(k.sizes(op).back()),
        width(encoding.width(k.isa)), rowStride(roundUp(depth, width)),
        paddedDepth(roundUp(depth, microkernel.depth)), tile{plan.tile},
        height(plan.band),
        leastHeight(getStaticValue(rows) >= tile.rows ? tile.rows : 1),
        stages(k, groups, height + leastHeight - 1) {}

  void emit();

private:
  bool hasRowTerms() {
    return microkernel.takesBytes() && op.getRhsZeroPoint() != 0;
  }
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
  const Microkernel &microkernel;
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
          return Exprs{
              k.isa.int8.emit(sums[0], (from + i).load(width), repeat(1))};
        },
        /*unrolled=*/4)[0];
    Expr sum = reduceLanes(parts, [](Expr a, Expr b) { return a + b; });
    (terms + row)
        .store(subtractZeroPoint(
            sum.constant(0), sum.constant(op.getRhsZeroPoint()),
            sum - depth.to(terms.element) * encoding.zero));
  });
}

/// Lays `count` columns of `rhs` out as a panel. Other columns are left as they
/// are: their sums are never stored.
void MatmulKernel::packPanel(const Tile &own, Pointer rhs, Expr count,
                             Pointer panel) {
  int32_t zeroPoint = microkernel.takesBytes() ? 0 : op.getRhsZeroPoint();
  int64_t known = getStaticValue(depth);
  bool isRagged =
      ShapedType::isDynamic(known) || known % microkernel.depth != 0;
  k.loop(k.index(0), depth, microkernel.depth, [&](Expr step) {
    k.loopOverVectors(count, width, [&](Expr column, int64_t lanes) {
      Exprs parts;
      for (int64_t i = 0; i < microkernel.depth; ++i) {
        bool isSure = i == 0 || !isRagged;
        Expr row = isSure ? step + i : min(step + i, depth - 1);
        Expr part =
            (rhs + (row * columns + column)).load(lanes).to(encoding.element) -
            zeroPoint;
        parts.push_back(
            isSure ? part : select(step + i < depth, part, part.constant(0)));
      }
      (panel + (step * own.columns() + column * microkernel.depth))
          .store(interleave(parts));
    });
  });
}

void MatmulKernel::computeColumnTerms(const Tile &own, Pointer panel,
                                      Pointer terms) {
  Tile line{{microkernel, own.lanes, microkernel.rows, own.vectors}};
  Exprs sums = line.start(k);
  if (encoding.zero != 0)
    sums = k.fold(
        k.index(0), depth, microkernel.depth, sums, [&](Expr i, Exprs next) {
          for (int64_t block = 0; block < std::ssize(next); ++block) {
            Expr &sum = next[line.locateBlock(0, block)];
            sum = microkernel.emit(
                sum, repeat(encoding.zero),
                (panel + (i * own.columns() + block * width)).load(width));
          }
          return next;
        });
  Expr all = concat(
      ArrayRef<Expr>(line.swapRowsAndBlocks(sums)).take_front(own.vectors));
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
      sums = own.swapRowsAndBlocks(
          own.accumulate(k, own.swapRowsAndBlocks(sums), lhs,
                         buffers.right + column * paddedDepth, depth));
      own.finish(k, sums, buffers.tile, stages.front(), firstRow, indices,
                 column, count);
    });
  });
}

void MatmulKernel::emit() {
  Type sum = microkernel.getAccumulatorType(k.b);
  int64_t mostRows = height + leastHeight - 1;
  Expr paddedColumns = roundUp(columns, tile.columns());
  Buffers buffers{k.scratch(encoding.element, rowStride * mostRows + width),
                  k.scratch(sum, k.index(mostRows)),
                  k.scratch(encoding.element, paddedDepth * paddedColumns),
                  k.scratch(sum, paddedColumns),
                  k.scratch(sum, k.index(tile.rows * tile.columns()))};
  k.forEachTask(
      k.product(batch), divideCeil(rows - (leastHeight - 1), height),
      [&](Expr matrix, Expr firstBlock, Expr endBlock) {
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
          stages.emit(first, count, [&] { multiply(buffers, first, count); });
        });
      });
}

} // namespace

void emitMatmul(KernelBuilder &kernel, const KernelPlan &plan,
                ArrayRef<FusedGroup> stages) {
  MatmulKernel(kernel, plan, stages).emit();
}

} // namespace mlir::minmax
