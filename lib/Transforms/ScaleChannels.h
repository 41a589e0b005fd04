// Multiplies each channel of an activation by a positive constant, before the
// activation is rounded. The results have no pin.

#ifndef MINMAX_LIB_TRANSFORMS_SCALECHANNELS_H
#define MINMAX_LIB_TRANSFORMS_SCALECHANNELS_H

#include "minmax/Dialect/Stats.h"

namespace mlir::minmax {

/// The norm, linear layer or convolution with constant parameters that gives
/// the channels of `value`, through reshapes and ReLUs at most; or null. With
/// `mustBeSole`, nothing on the way but `value` may have other users.
Operation *findScalable(Value value, bool mustBeSole);

/// A copy of those ops, with the factors in the parameters of the first.
Value foldFactors(ImplicitLocOpBuilder &b, Value value,
                  ArrayRef<float> factors);

/// A multiplication, which stays in float.
Value applyFactors(ImplicitLocOpBuilder &b, Value value,
                   ArrayRef<float> factors);

} // namespace mlir::minmax

#endif // MINMAX_LIB_TRANSFORMS_SCALECHANNELS_H
