// Neither operand of a matmul is known in advance, so both are packed at run
// time: one panel of the right side at a time, against all of the left.
//
// Bytes have no room to be centred on their zero points. So their sums start
// from one term per row and one per column, which make up for that.

#include "Codes.h"
#include "Kernels.h"
#include "Tile.h"

namespace mlir::minmax {
namespace {

class MatmulKernel {
public:
  MatmulKernel(KernelBuilder &kernel, MatmulOp op, const Epilogue &epilogue)
      : k(kernel), op(op), epilogue(epilogue),
        dot(k.target.isa.getDot(op.getType().getElementType())),
        encoding(k.b, dot, op.getLhsZeroPoint()), batch(k.sizes(op.getLhs())),
        depth(batch.pop_back_val()), rows(batch.pop_back_val()),
        columns(epilogue.getColumnCount()), width(encoding.width(k.target.isa)),
        rowStride(divideCeil(depth, width) * width),
        tile(Tile::choose(k.target.isa, dot, getStaticValue(rows),
                          getStaticValue(columns))) {}

  void emit();

private:
  bool hasRowTerms() { return dot.takesBytes() && op.getRhsZeroPoint() != 0; }
  Expr repeat(int32_t operand) {
    return splat(emitConstant(k.b, encoding.element, operand), width);
  }
  void packRows(Pointer lhs, Pointer packed, Pointer terms);
  void packPanel(const Tile &own, Pointer rhs, Expr count, Pointer panel);
  Exprs computeColumnTerms(const Tile &own, Pointer panel);

  KernelBuilder &k;
  MatmulOp op;
  const Epilogue &epilogue;
  const DotStep &dot;
  Encoding encoding;
  Exprs batch;
  Expr depth, rows, columns;
  int64_t width;
  Expr rowStride;
  Tile tile;
};

void MatmulKernel::packRows(Pointer lhs, Pointer packed, Pointer terms) {
  k.loop(rows, [&](Expr row) {
    Pointer to = packed + row * rowStride;
    if (hasRowTerms())
      (to + max(rowStride - width, 0)).store(repeat(0));
    encoding.copy(k, lhs + row * depth, to, depth);
  });
  if (!hasRowTerms())
    return;
  // Apart from the copy, so that no load waits for two stores.
  k.loop(rows, [&](Expr row) {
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

Exprs MatmulKernel::computeColumnTerms(const Tile &own, Pointer panel) {
  Exprs terms(own.vectors, k.zeros(dot.getSumType(k.b), own.lanes));
  if (encoding.zero == 0)
    return terms;
  terms = k.fold(k.index(0), depth, dot.depth, terms, [&](Expr i, Exprs sums) {
    for (auto [vector, sum] : llvm::enumerate(sums))
      sum =
          dot.emit(sum, repeat(encoding.zero),
                   (panel + (i * own.columns() + vector * width)).load(width));
    return sums;
  });
  for (Expr &term : terms)
    term = term.constant(0) - term;
  return terms;
}

void MatmulKernel::emit() {
  Type sum = dot.getSumType(k.b);
  ThreadLocal left = k.scratch(encoding.element, rows * rowStride + width);
  ThreadLocal rowTerms = k.scratch(sum, rows);
  ThreadLocal panel =
      k.scratch(encoding.element, (depth + dot.depth) * tile.columns());
  ThreadLocal buffer = k.scratch(sum, k.index(tile.rows * tile.columns()));

  auto emitPanel = [&](Expr matrix, Expr thread, Expr column, const Tile &own,
                       Expr count) {
    packPanel(own, k.input(op.getRhs()) + (matrix * depth * columns + column),
              count, panel[thread]);
    Exprs columnTerms = computeColumnTerms(own, panel[thread]);
    k.loop(k.index(0), rows, own.rows, [&](Expr first) {
      Exprs indices = own.listRows(first, rows, getStaticValue(rows)), sums;
      SmallVector<Pointer> lhs;
      for (Expr row : indices) {
        lhs.push_back(left[thread] + row * rowStride);
        for (Expr term : columnTerms)
          sums.push_back(
              hasRowTerms()
                  ? term + splat((rowTerms[thread] + row).load(), own.lanes)
                  : term);
      }
      own.finish(k, own.accumulate(k, sums, lhs, panel[thread], depth),
                 buffer[thread], epilogue, matrix * rows, indices, column,
                 count);
    });
  };
  k.loopInParallel(
      k.product(batch), divideCeil(columns, tile.columns()),
      [&](Expr matrix, Expr thread, Expr firstPanel, Expr endPanel) {
        packRows(k.input(op.getLhs()) + matrix * rows * depth, left[thread],
                 rowTerms[thread]);
        k.loop(firstPanel, endPanel, 1, [&](Expr index) {
          Expr column = index * tile.columns();
          tile.withPanel(k, column, columns, [&](const Tile &own, Expr count) {
            emitPanel(matrix, thread, column, own, count);
          });
        });
      });
}

} // namespace

void emitMatmul(KernelBuilder &kernel, MatmulOp op, const Epilogue &epilogue) {
  MatmulKernel(kernel, op, epilogue).emit();
}

} // namespace mlir::minmax
