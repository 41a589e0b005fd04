// Where calibration measures each channel, and where outliers may be split.

#ifndef MINMAX_DIALECT_OUTLIERCANDIDATES_H
#define MINMAX_DIALECT_OUTLIERCANDIDATES_H

#include "minmax/Dialect/Ops.h"

namespace mlir::minmax {

/// The linear layers of a transformer that follow a norm or an activation
/// function, where outliers gather in a few channels, each with its input's
/// pin.
SmallVector<std::pair<LinearOp, PinOp>> findOutlierCandidates(Operation *root);

} // namespace mlir::minmax

#endif // MINMAX_DIALECT_OUTLIERCANDIDATES_H
