// Guesses why an array does not suit an argument.

#ifndef MINMAX_LIB_IO_HINTS_H
#define MINMAX_LIB_IO_HINTS_H

#include "minmax/IO/Entry.h"

namespace mlir::minmax {

/// Whether an array of type `found` holds one or more values for `argument`.
bool holdsSamples(RankedTensorType found, RankedTensorType argument);

/// The likely causes if it does not, each after a semicolon.
std::string explainMismatch(RankedTensorType found, const Entry &entry,
                            size_t index);

} // namespace mlir::minmax

#endif // MINMAX_LIB_IO_HINTS_H
