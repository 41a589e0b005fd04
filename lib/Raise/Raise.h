// One function per family of linalg ops. Each returns what replaces the op's
// first result, or null. Ops that a failed attempt leaves behind are dead.

#ifndef MINMAX_LIB_RAISE_RAISE_H
#define MINMAX_LIB_RAISE_RAISE_H

#include "Axes.h"

namespace mlir::minmax {

/// Convolutions, linear layers and matmuls.
Value raiseContraction(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                       const Operand &output);

/// Sums and maxima, over windows or whole axes.
Value raiseReduction(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                     const Operand &output);

/// Ops with parallel loops only.
Value raiseElementwise(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                       const Operand &output);

/// Ops whose body only reads another tensor at computed indices.
Value raiseGather(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                  const Operand &output);

/// `sum + init`, where `init` is what a linalg op accumulated onto.
Value addInit(ImplicitLocOpBuilder &b, Value sum, Value init);

} // namespace mlir::minmax

#endif // MINMAX_LIB_RAISE_RAISE_H
