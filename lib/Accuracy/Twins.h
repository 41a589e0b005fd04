// Adds float twins of its layers to a quantized model.

#ifndef MINMAX_LIB_ACCURACY_TWINS_H
#define MINMAX_LIB_ACCURACY_TWINS_H

#include "Pairing.h"

namespace mlir::minmax {

/// Two float tensors of the quantized model, which differ by one layer's error.
struct Twins {
  /// What the layer gives, and what it would give if it rounded nothing.
  Value actual, ideal;
};

/// One pair per layer. `ideal` is defined last.
std::vector<Twins> addTwins(const Pairing &pairing);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_TWINS_H
