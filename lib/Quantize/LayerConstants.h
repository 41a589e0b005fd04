#ifndef MINMAX_LIB_QUANTIZE_LAYERCONSTANTS_H
#define MINMAX_LIB_QUANTIZE_LAYERCONSTANTS_H

#include "minmax/Dialect/Ops.h"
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

} // namespace mlir::minmax

#endif // MINMAX_LIB_QUANTIZE_LAYERCONSTANTS_H
