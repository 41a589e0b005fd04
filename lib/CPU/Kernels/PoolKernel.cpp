// Channels do not mix in a pool, so vectors run along them.

#include "Kernels.h"

#include "minmax/Dialect/Arithmetic.h"

namespace mlir::minmax {
namespace {

/// The taps of one axis that fall inside the input, for one output position.
struct Taps {
  Expr begin, end;
  /// In pixels: where tap 0 would be, and the step from tap to tap.
  Expr origin, step;
};

} // namespace

static Taps locateTaps(KernelBuilder &k, const WindowAxis &w, Expr length,
                       Expr stride, Expr position) {
  Expr first = position * w.stride - w.low;
  Taps taps{k.index(0),
            w.size == WindowAxis::kWholeAxis ? length : k.index(w.size),
            first * stride, stride * w.dilation};
  if (w.isPadded()) {
    taps.begin = divideCeil(max(k.index(0) - first, 0), w.dilation);
    taps.end = min(divideCeil(max(length - first, 0), w.dilation), taps.end);
  }
  return taps;
}

/// Nests a loop per axis around `visit(sum, pixel)`.
static Expr foldTaps(KernelBuilder &k, ArrayRef<Taps> axes, Expr sum,
                     Expr pixel, function_ref<Expr(Expr, Expr)> visit) {
  if (axes.empty())
    return visit(sum, pixel);
  const Taps &axis = axes.front();
  auto step = [&](Expr i, const Exprs &sums) {
    return Exprs{foldTaps(k, axes.drop_front(), sums[0],
                          pixel + axis.origin + i * axis.step, visit)};
  };
  return k.fold(axis.begin, axis.end, 1, sum, step, axes.size() > 2 ? 1 : 3)[0];
}

void emitPool(KernelBuilder &k, Operation *op, const Epilogue &epilogue) {
  Window window = getWindow(op);
  Exprs in = k.sizes(op->getOperand(0)), out = k.sizes(op->getResult(0));
  Expr channels = in.pop_back_val();
  PoolSteps pool(k.b, op);

  auto emitWindow = [&](Expr row, ArrayRef<Taps> taps) {
    k.loopOverVectors(
        channels, 4 * k.isa.lanes, [&](Expr channel, int64_t width) {
          Pointer input = k.input(op->getOperand(0)) + channel;
          auto visit = [&](Expr sum, Expr pixel) {
            return pool.join(
                sum, pool.prepare((input + pixel * channels).load(width)));
          };
          epilogue.emit(row, channel, width,
                        foldTaps(k, taps, splat(pool.identity, width),
                                 k.index(0), visit));
        });
  };
  k.forEachTask(epilogue.getRowCount(), [&](Expr row) {
    // Most windows touch no padding, and take loops of known length.
    SmallVector<Taps> taps(in.size()), whole(in.size());
    Expr stride = k.index(1), rest = row, missing = k.index(0);
    for (size_t axis = in.size(); axis-- > 0;) {
      const WindowAxis &w = window[axis];
      whole[axis] = taps[axis] =
          locateTaps(k, w, in[axis], stride, rest % out[axis]);
      if (w.isPadded() && w.size != WindowAxis::kWholeAxis) {
        whole[axis].begin = k.index(0);
        whole[axis].end = k.index(w.size);
        missing =
            missing + taps[axis].begin + (whole[axis].end - taps[axis].end);
      }
      rest = rest / out[axis];
      stride = stride * in[axis];
    }
    k.branch(
        missing < 1, [&] { emitWindow(row, whole); },
        [&] { emitWindow(row, taps); });
  });
}

} // namespace mlir::minmax
