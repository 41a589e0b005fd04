#include "Band.h"

namespace mlir::minmax {

void copyBand(KernelBuilder &k, const Layer &layer, const Encoding &encoding,
              Pointer band, Expr paddedWidth, Expr image, Expr top, Expr rows,
              int64_t step) {
  int64_t channels = layer.channels;
  Exprs sizes = k.sizes(layer.input());
  Expr height = sizes[1], width = sizes[2];
  auto clear = [&](Pointer start, Expr pixels) {
    encoding.fillWithZeros(k, start, pixels * channels, channels);
  };
  k.loop(k.index(0), rows, step, [&](Expr row) {
    Expr y = top + row - layer.y.low;
    Pointer to = band + row * paddedWidth * channels;
    auto copyRow = [&] {
      Pointer real = to + layer.x.low * channels;
      clear(to, k.index(layer.x.low));
      encoding.copy(
          k, k.input(layer.input()) + (image * height + y) * width * channels,
          real, width * channels, channels);
      clear(real + width * channels, paddedWidth - layer.x.low - width);
    };
    k.branch(isWithin(y, height), copyRow, [&] { clear(to, paddedWidth); });
  });
}

} // namespace mlir::minmax
