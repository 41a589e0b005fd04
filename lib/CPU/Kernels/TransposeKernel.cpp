#include "Kernels.h"

namespace mlir::minmax {
namespace {
/// One or more axes that are adjacent on both sides.
struct Axis {
  Expr size, from, to;
};
} // namespace

/// In the result's order. `innermost` is set to the input's last axis.
static SmallVector<Axis> findAxes(KernelBuilder &k, TransposeOp op,
                                  size_t &innermost) {
  Exprs sizes = k.sizes(op.getInput());
  SmallVector<Axis> axes;
  int64_t previous = -1, greatest = -1;
  for (int64_t source : op.getPermutation()) {
    ArrayRef<int64_t> shape = shapeOf(op.getInput());
    if (shape[source] == 1)
      continue;
    Expr stride = k.product(ArrayRef<Expr>(sizes).drop_front(source + 1));
    bool isAdjacent = previous >= 0 && previous < source &&
                      llvm::all_of(
                          shape.slice(previous + 1, source - previous - 1),
                          [](int64_t size) { return size == 1; });
    if (isAdjacent)
      axes.back() = {axes.back().size * sizes[source], stride, {}};
    else
      axes.push_back({sizes[source], stride, {}});
    if (source > greatest)
      innermost = axes.size() - 1;
    greatest = std::max(greatest, previous = source);
  }
  // So that there always are two.
  while (axes.size() < 2) {
    innermost = axes.empty() ? 0 : innermost + 1;
    axes.insert(axes.begin(), {k.index(1), k.index(1), {}});
  }
  Expr stride = k.index(1);
  for (Axis &axis : llvm::reverse(axes))
    axis.to = std::exchange(stride, stride * axis.size);
  return axes;
}

static void copyRows(KernelBuilder &k, Pointer from, Pointer to, Axis rows,
                     Expr length) {
  k.loop(rows.size, [&](Expr row) {
    k.loopOverVectors(length, k.isa.width(), [&](Expr i, int64_t width) {
      (to + (row * rows.to + i))
          .store((from + (row * rows.from + i)).load(width));
    });
  });
}

void transposeMatrix(KernelBuilder &k, Pointer from, Expr fromStride,
                     Pointer to, Expr toStride, Expr rows, Expr columns) {
  int64_t side = from.element.isInteger(8) ? 16 : k.isa.lanes;
  k.loopOverVectors(columns, side, [&](Expr column, int64_t width) {
    k.loopOverVectors(rows, side, [&](Expr row, int64_t height) {
      Exprs parts;
      for (int64_t i = 0; i < height; ++i)
        parts.push_back((from + ((row + i) * fromStride + column)).load(width));
      Expr block = interleave(parts);
      Pointer corner = to + (column * toStride + row);
      if (getStaticValue(toStride) == height)
        return corner.store(block);
      for (int64_t i = 0; i < width; ++i)
        (corner + toStride * i).store(slice(block, i * height, height));
    });
  });
}

void emitTranspose(KernelBuilder &k, TransposeOp op) {
  size_t innermost = 0;
  SmallVector<Axis> outer = findAxes(k, op, innermost);
  Axis columns = outer.pop_back_val();
  bool keepsRows = innermost == outer.size();
  Axis *position = keepsRows ? &outer.back() : &outer[innermost];
  Axis rows = *position;
  outer.erase(position);

  Expr count = k.index(1);
  for (const Axis &axis : outer)
    count = count * axis.size;
  k.forEachTask(count, [&](Expr task) {
    Pointer from = k.input(op.getInput()), to = k.output(op);
    for (const Axis &axis : llvm::reverse(outer)) {
      from = from + task % axis.size * axis.from;
      to = to + task % axis.size * axis.to;
      task = task / axis.size;
    }
    if (keepsRows)
      copyRows(k, from, to, rows, columns.size);
    else
      transposeMatrix(k, from, columns.from, to, rows.to, columns.size,
                      rows.size);
  });
}

} // namespace mlir::minmax
