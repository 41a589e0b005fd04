// Rows of a convolution's input, copied to a buffer with their padding. Kernels
// read it with no test for the border.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_BAND_H
#define MINMAX_LIB_CONVERSION_TOCPU_BAND_H

#include "Codes.h"
#include "Layer.h"

namespace mlir::minmax {

/// Fills every `step`th of `rows` rows of `band`, each `paddedWidth` pixels
/// long, from the padded `image`, starting at its row `top`.
void copyBand(KernelBuilder &kernel, const Layer &layer,
              const Encoding &encoding, Pointer band, Expr paddedWidth,
              Expr image, Expr top, Expr rows, int64_t step = 1);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_BAND_H
