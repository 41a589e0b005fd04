// With one 8-bit scale, a long row's probabilities all round to zero. But
// `exp(score - maximum)` has a peak of 1 in every row, and the division by the
// row's sum can wait until after the product with the values.

#ifndef MINMAX_LIB_QUANTIZE_ATTENTION_H
#define MINMAX_LIB_QUANTIZE_ATTENTION_H

#include "Survey.h"

namespace mlir::minmax {

/// The float softmax that gives the left operand of a matmul, and nothing else.
SoftmaxOp findAttention(Operation *product);

void divideAfterProduct(MatmulOp product, Ranges &ranges);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_ATTENTION_H
