// Channels do not mix in a depthwise convolution, so vectors run along them.
// To use the microkernel all the same, input rows are first interleaved into
// strips, in which a lane holds one channel of as many rows as the step takes.
// Four rows of bytes serve two output rows of a 3 by 3 filter.

#include "Codes.h"
#include "Kernels.h"

#include "CPU/Plan/Strips.h"

namespace mlir::minmax {
namespace {

class DepthwiseKernel {
public:
  DepthwiseKernel(KernelBuilder &kernel, const KernelPlan &plan,
                  const Layer &layer, const Epilogue &epilogue)
      : k(kernel), layer(layer), epilogue(epilogue),
        microkernel(plan.tile.microkernel),
        encoding(k.b, microkernel, layer.zeroPoint),
        strips(layer.y, microkernel.depth, plan.tile.rows), lanes(k.isa.lanes),
        tileColumns(plan.tile.columns()),
        paddedChannels(roundUp(layer.channels, lanes)),
        in(k.sizes(layer.input())), out(k.sizes(layer.result())),
        stripSize((in[2] + layer.x.low + layer.x.high) *
                  (layer.channels * microkernel.depth)) {
    if (layer.isFloat())
      packWeights<float, float>(layer.readBias<float>());
    else if (microkernel.takesBytes())
      packWeights<int8_t, int8_t>(layer.foldIntoBias(encoding.zero));
    else
      packWeights<int16_t, int8_t>(layer.foldIntoBias(encoding.zero));
  }

  void emit();

private:
  template <typename Packed, typename Weight, typename Sum>
  void packWeights(std::vector<Sum> plainBias);
  void fillStrip(Pointer to, int64_t strip, Expr image, Expr top,
                 Pointer padding);
  Exprs multiply(Pointer window, Expr channel, int64_t vectors);

  KernelBuilder &k;
  const Layer &layer;
  const Epilogue &epilogue;
  const Microkernel &microkernel;
  Encoding encoding;
  Strips strips;
  int64_t lanes, tileColumns, paddedChannels;
  Exprs in, out;
  Expr stripSize;
  Pointer weights, bias;
};

/// As [x][use][channel][slot].
template <typename Packed, typename Weight, typename Sum>
void DepthwiseKernel::packWeights(std::vector<Sum> plainBias) {
  std::vector<Weight> plain = layer.readWeights<Weight>();
  std::vector<Packed> packed;
  for (int64_t x = 0; x < layer.x.size; ++x) {
    for (auto [strip, output] : strips.uses) {
      for (int64_t channel = 0; channel < paddedChannels; ++channel) {
        for (int64_t slot = 0; slot < microkernel.depth; ++slot) {
          std::optional<int64_t> y = strips.findTap(output, strip, slot);
          packed.push_back(
              y && channel < layer.channels
                  ? plain[channel * layer.depth() + *y * layer.x.size + x]
                  : 0);
        }
      }
    }
  }
  plainBias.resize(paddedChannels);
  weights = k.constant(packed);
  bias = k.constant(plainBias);
}

/// Rows outside the image read the one vector at `padding` over and over.
void DepthwiseKernel::fillStrip(Pointer to, int64_t strip, Expr image, Expr top,
                                Pointer padding) {
  int64_t pixel = layer.channels * microkernel.depth;
  Expr length = in[2] * layer.channels;
  SmallVector<Pointer> rows;
  Exprs strides;
  for (int64_t row : ArrayRef(strips.rows)
                         .drop_front(strip * microkernel.depth)
                         .take_front(microkernel.depth)) {
    Expr y = top * layer.y.stride + (row - layer.y.low);
    Expr isReal = isWithin(y, in[1]);
    rows.push_back(k.input(layer.input()) + (image * in[1] + y) * length);
    rows.back().address = select(isReal, rows.back().address, padding.address);
    strides.push_back(select(isReal, k.index(1), k.index(0)));
  }
  Pointer real = to + layer.x.low * pixel;
  encoding.fillWithZeros(k, to, k.index(layer.x.low * pixel));
  k.loopOverVectors(
      length, encoding.width(k.isa), [&](Expr offset, int64_t width) {
        Exprs parts;
        for (auto [row, stride] : llvm::zip_equal(rows, strides))
          parts.push_back(encoding.encode((row + offset * stride).load(width)));
        parts.resize(microkernel.depth, Expr(parts.back()));
        (real + offset * microkernel.depth).store(interleave(parts));
      });
  encoding.fillWithZeros(k, real + length * microkernel.depth,
                         k.index(layer.x.high * pixel));
}

/// The sums of each output row, the lowest first, for one column of pixels.
Exprs DepthwiseKernel::multiply(Pointer window, Expr channel, int64_t vectors) {
  Exprs sums;
  for (int64_t i = 0; i < strips.height * vectors; ++i)
    sums.push_back((bias + channel + i % vectors * lanes).load(lanes));
  int64_t width = lanes * microkernel.depth,
          useSize = paddedChannels * microkernel.depth;
  // Floats must be added row by row, as plain loops add them.
  size_t first = 0, together = layer.isFloat() ? 1 : strips.uses.size();
  auto addTap = [&](Expr x, Exprs next) {
    Pointer lhs = window + (x * (layer.x.dilation * layer.channels) + channel) *
                               microkernel.depth;
    Pointer rhs = weights + ((x * strips.uses.size() + first) * useSize +
                             channel * microkernel.depth);
    for (auto [strip, output] : ArrayRef(strips.uses).slice(first, together)) {
      for (int64_t vector = 0; vector < vectors; ++vector) {
        Expr &sum = next[(strips.height - 1 - output) * vectors + vector];
        Expr left = (lhs + stripSize * strip + vector * width).load(width);
        sum = microkernel.emit(sum, left, (rhs + vector * width).load(width));
      }
      rhs = rhs + useSize;
    }
    return next;
  };
  constexpr int64_t kUnrolledTaps = 7;
  for (; first < strips.uses.size(); first += together)
    sums = k.fold(k.index(0), k.index(layer.x.size), 1, sums, addTap,
                  kUnrolledTaps);
  return sums;
}

void DepthwiseKernel::emit() {
  Pointer padding = k.input(layer.input());
  int64_t bytes = k.isa.bytes();
  auto code = static_cast<int8_t>(layer.zeroPoint +
                                  (padding.isUnsigned ? INT8_MIN : 0));
  padding = k.constant(std::vector<int8_t>(bytes, code));
  // The last vector of channels may read past the end.
  Pointer buffer = k.scratch(encoding.element, stripSize * strips.count() +
                                                   lanes * microkernel.depth);
  Expr steps = divideCeil(out[1], strips.height);
  k.forEachTask(out[0] * steps, [&](Expr task) {
    Expr image = task / steps, top = task % steps * strips.height;
    for (int64_t strip = 0; strip < strips.count(); ++strip)
      fillStrip(buffer + stripSize * strip, strip, image, top, padding);
    k.loopOverVectors(out[3], tileColumns, [&](Expr channel, int64_t width) {
      k.loop(out[2], [&](Expr x) {
        Exprs sums = multiply(
            buffer + x * (layer.x.stride * layer.channels * microkernel.depth),
            channel, llvm::divideCeilSigned(width, lanes));
        // A row past the end is stored over the last, which then replaces
        // it.
        Exprs pixels;
        for (int64_t output = strips.height; output-- > 0;)
          pixels.push_back(
              (image * out[1] + min(top + output, out[1] - 1)) * out[2] + x);
        epilogue.emitRows(pixels, channel, width, concat(sums));
      });
    });
  });
}

} // namespace

void emitDepthwise(KernelBuilder &kernel, const KernelPlan &plan,
                   const Layer &layer, const Epilogue &epilogue) {
  DepthwiseKernel(kernel, plan, layer, epilogue).emit();
}

} // namespace mlir::minmax
