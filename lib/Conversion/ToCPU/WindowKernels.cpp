// Pools and depthwise convolutions: channels do not mix, so vectors run along
// them and the taps of the window are loops.

#include "Kernels.h"

#include "minmax/Dialect/Arithmetic.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::minmax {
namespace {

struct Reduction {
  /// The sum before any tap, for `width` channels from `channel` on.
  function_ref<Expr(Expr channel, int64_t width)> start;
  /// `tap` is the flat index within the window.
  function_ref<Expr(Expr sum, Expr element, Expr tap, Expr channel,
                    int64_t width)>
      add;
};

/// The taps of one axis that fall inside the input, for one output position.
struct Taps {
  Expr begin, end, count;
  /// In pixels: where tap 0 would be, and the step from tap to tap.
  Expr origin, step;
};

} // namespace

static SmallVector<Taps> locateTaps(KernelBuilder &k,
                                    ArrayRef<WindowAxis> window,
                                    ArrayRef<Expr> in, ArrayRef<Expr> out,
                                    Expr row) {
  SmallVector<Taps> all(window.size());
  Expr stride = k.index(1);
  for (size_t axis = window.size(); axis-- > 0;) {
    const WindowAxis &w = window[axis];
    Expr first = row % out[axis] * w.stride - w.low;
    Expr count = w.size == WindowAxis::kWholeAxis ? in[axis] : k.index(w.size);
    all[axis] = {k.index(0), count, count, first * stride, stride * w.dilation};
    if (w.isPadded()) {
      all[axis].begin = divideCeil(max(k.index(0) - first, 0), w.dilation);
      all[axis].end =
          min(divideCeil(max(in[axis] - first, 0), w.dilation), count);
    }
    row = row / out[axis];
    stride = stride * in[axis];
  }
  return all;
}

/// Nests a loop per axis around `visit(sum, pixel, tap)`.
static Expr foldTaps(KernelBuilder &k, ArrayRef<Taps> axes, Expr sum,
                     Expr pixel, Expr tap,
                     function_ref<Expr(Expr, Expr, Expr)> visit) {
  if (axes.empty())
    return visit(sum, pixel, tap);
  const Taps &axis = axes.front();
  return k.fold(axis.begin, axis.end, 1, sum, [&](Expr i, const Exprs &sums) {
    return Exprs{foldTaps(k, axes.drop_front(), sums[0],
                          pixel + axis.origin + i * axis.step,
                          tap * axis.count + i, visit)};
  })[0];
}

static void emitWindows(KernelBuilder &k, Operation *op,
                        const Epilogue &epilogue, Reduction reduction) {
  Window window = getWindow(op);
  window.pop_back();
  Exprs in = k.sizes(op->getOperand(0)), out = epilogue.getSizes();
  Pointer input = k.input(op->getOperand(0));
  Expr channels = in.back();

  k.loopInParallel(epilogue.getRowCount(), [&](Expr row, Expr) {
    SmallVector<Taps> taps = locateTaps(k, window, in, out, row);
    k.loopOverVectors(channels, 4, [&](Expr channel, int64_t width) {
      Expr total =
          foldTaps(k, taps, reduction.start(channel, width), k.index(0),
                   k.index(0), [&](Expr sum, Expr pixel, Expr tap) {
                     Expr element =
                         (input + (pixel * channels + channel)).load(width);
                     return reduction.add(sum, element, tap, channel, width);
                   });
      epilogue.emit(row, channel, width, total);
    });
  });
}

/// Vectors run along each row here, and their lanes are joined at its end.
static void emitRowReduction(KernelBuilder &k, Value tensor,
                             const Epilogue &epilogue, Expr identity,
                             function_ref<Expr(Expr, Expr)> join,
                             function_ref<Expr(Expr)> prepare) {
  Pointer input = k.input(tensor);
  Expr length = k.sizes(tensor).back(),
       whole = length / kRowSumParts * kRowSumParts;
  k.loopInParallel(epilogue.getRowCount(), [&](Expr row, Expr) {
    Pointer start = input + row * length;
    Expr parts = k.fold(
        k.index(0), whole, kRowSumParts, splat(identity, kRowSumParts),
        [&](Expr i, const Exprs &sums) {
          return Exprs{join(sums[0], prepare((start + i).load(kRowSumParts)))};
        })[0];
    Expr total = identity;
    for (int64_t lane = 0; lane < kRowSumParts; ++lane) {
      Expr part = parts.emit<vector::ExtractOp>(Value(parts), lane);
      part = k.fold(whole + lane, length, kRowSumParts, part,
                    [&](Expr i, const Exprs &sums) {
                      return Exprs{join(sums[0], prepare((start + i).load()))};
                    })[0];
      total = join(total, part);
    }
    epilogue.emit(row, k.index(0), 1, total);
  });
}

void emitPool(KernelBuilder &k, Operation *pool, const Epilogue &epilogue) {
  Type type = getElementTypeOrSelf(pool->getResult(0));
  auto sumPool = dyn_cast<SumPoolOp>(pool);
  Expr identity = emitConstant(k.b, type, sumPool ? 0 : getLowest(type));
  auto prepare = [&](Expr element) {
    return sumPool ? widen(element) - sumPool.getInputZeroPoint() : element;
  };
  auto join = [&](Expr lhs, Expr rhs) {
    return sumPool ? lhs + rhs : maxOrNaN(lhs, rhs);
  };
  if (reducesRows(pool))
    return emitRowReduction(k, pool->getOperand(0), epilogue, identity, join,
                            prepare);
  auto start = [&](Expr, int64_t width) { return splat(identity, width); };
  auto add = [&](Expr sum, Expr element, Expr, Expr, int64_t) {
    return join(sum, prepare(element));
  };
  emitWindows(k, pool, epilogue, {start, add});
}

/// As [tap][channel].
template <typename Packed, typename Weight>
static Pointer packDepthwise(KernelBuilder &k, const Layer &layer) {
  std::vector<Weight> plain = layer.readWeights<Weight>();
  std::vector<Packed> packed;
  for (int64_t tap = 0; tap < layer.depth(); ++tap)
    for (int64_t channel = 0; channel < layer.channels; ++channel)
      packed.push_back(plain[channel * layer.depth() + tap]);
  return k.constant(packed);
}

void emitDepthwise(KernelBuilder &k, const Layer &layer,
                   const Epilogue &epilogue) {
  Pointer weights = layer.isFloat() ? packDepthwise<float, float>(k, layer)
                                    : packDepthwise<int32_t, int8_t>(k, layer);
  Pointer bias = k.input(layer.op->getOperand(2));
  auto start = [&](Expr channel, int64_t width) {
    return (bias + channel).load(width);
  };
  auto add = [&](Expr sum, Expr element, Expr tap, Expr channel,
                 int64_t width) {
    return sum + (widen(element) - layer.zeroPoint) *
                     (weights + (tap * layer.channels + channel)).load(width);
  };
  emitWindows(k, layer.op, epilogue, {start, add});
}

} // namespace mlir::minmax
