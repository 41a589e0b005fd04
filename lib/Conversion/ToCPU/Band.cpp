#include "Band.h"

namespace mlir::minmax {

void copyCentred(KernelBuilder &kernel, Pointer from, Pointer to, Expr count,
                 int32_t zeroPoint, int64_t multipleOf) {
  kernel.loopOverVectors(
      count, 2,
      [&](Expr offset, int64_t width) {
        (to + offset)
            .store((from + offset).load(width).to(to.element) - zeroPoint);
      },
      multipleOf);
}

void copyBand(KernelBuilder &k, const Layer &layer, Pointer band,
              Expr paddedWidth, Expr image, Expr top, Expr rows, int64_t step) {
  int64_t channels = layer.channels;
  Exprs sizes = k.sizes(layer.input());
  Expr height = sizes[1], width = sizes[2], none = k.index(0);
  Pointer input = k.input(layer.input());
  auto clear = [&](Pointer start, Expr pixels) {
    k.loopOverVectors(
        pixels * channels, 2,
        [&](Expr offset, int64_t lanes) {
          (start + offset).store(k.zeros(band.element, lanes));
        },
        channels);
  };
  k.loop(none, rows, step, [&](Expr row) {
    Expr y = top + row - layer.y.low;
    Expr real = select(y < 0, none, select(y < height, width, none));
    Pointer to = band + row * paddedWidth * channels;
    clear(to, k.index(layer.x.low));
    to = to + layer.x.low * channels;
    copyCentred(k, input + (image * height + y) * width * channels, to,
                real * channels, layer.zeroPoint, channels);
    clear(to + real * channels, paddedWidth - layer.x.low - real);
  });
}

} // namespace mlir::minmax
