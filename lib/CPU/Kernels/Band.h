// Rows of a convolution's input, copied to a buffer with their padding. Kernels
// read it with no test for the border.

#ifndef MINMAX_LIB_CPU_KERNELS_BAND_H
#define MINMAX_LIB_CPU_KERNELS_BAND_H

#include "CPU/Plan/Layer.h"
#include "Codes.h"

namespace mlir::minmax {

/// The input rows of one task, and the output pixels that it makes of them.
struct Band {
  Pointer start;
  /// In pixels, with the padding.
  Expr width, inputPixels;
  Expr outputWidth, firstPixel, outputPixels;

  /// The first input pixel of the window of the task's `pixel`th.
  Expr findCorner(const Layer &layer, Expr pixel) const {
    return pixel / outputWidth * layer.y.stride * width +
           pixel % outputWidth * layer.x.stride;
  }
};

/// Fills every `step`th of `rows` rows of `band`, each `paddedWidth` pixels
/// long, from the padded `image`, starting at its row `top`.
void copyBand(KernelBuilder &kernel, const Layer &layer,
              const Encoding &encoding, Pointer band, Expr paddedWidth,
              Expr image, Expr top, Expr rows, int64_t step = 1);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CPU_KERNELS_BAND_H
