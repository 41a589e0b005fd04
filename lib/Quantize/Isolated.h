// Ops that take floats and give floats, with quantized operands within.

#ifndef MINMAX_LIB_QUANTIZE_ISOLATED_H
#define MINMAX_LIB_QUANTIZE_ISOLATED_H

#include "Ranges.h"

#include "minmax/Numerics/Weights.h"

namespace mlir::minmax {

/// The constants of a convolution, linear layer or embedding.
struct LayerConstants {
  /// Null if `op` has no weight.
  static std::optional<LayerConstants> quantize(QuantizableOpInterface op,
                                                const Scheme &scheme);

  unsigned weightIndex = 0;
  std::optional<unsigned> biasIndex;
  HostTensor reals;
  QuantizedWeights weights;
  /// Corrected, if the scheme says so.
  std::vector<float> bias;
  bool mayShareScale = false;
};

/// Gives each of `ops`, which are heavy, the operands that its scheme asks for.
void isolate(ArrayRef<QuantizableOpInterface> ops, const Ranges &ranges);

/// Rewrites each such op under `root` as integer or narrow arithmetic.
void lowerIsolatedOps(Operation *root);

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_ISOLATED_H
