// Rows of a convolution's input, copied to a buffer with their padding, widened
// and less the zero point. Kernels read it with no test for the border.

#ifndef MINMAX_LIB_CONVERSION_TOCPU_BAND_H
#define MINMAX_LIB_CONVERSION_TOCPU_BAND_H

#include "KernelBuilder.h"
#include "Layer.h"

namespace mlir::minmax {

/// Converts `count` elements to the type of `to`, less `zeroPoint`.
/// `multipleOf` is a known divisor of `count`.
void copyCentred(KernelBuilder &kernel, Pointer from, Pointer to, Expr count,
                 int32_t zeroPoint, int64_t multipleOf = 1);

/// Fills every `step`th of `rows` rows of `band`, each `paddedWidth` pixels
/// long, from the padded `image`, starting at its row `top`.
void copyBand(KernelBuilder &kernel, const Layer &layer, Pointer band,
              Expr paddedWidth, Expr image, Expr top, Expr rows,
              int64_t step = 1);

} // namespace mlir::minmax

#endif // MINMAX_LIB_CONVERSION_TOCPU_BAND_H
