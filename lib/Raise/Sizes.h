// Sees through the arithmetic in which front ends wrap a dynamic size.

#ifndef MINMAX_LIB_RAISE_SIZES_H
#define MINMAX_LIB_RAISE_SIZES_H

#include "mlir/IR/Value.h"

namespace mlir::minmax {

/// Whether two sizes are sure to be equal at run time.
bool areEqualSizes(Value lhs, Value rhs);

} // namespace mlir::minmax

#endif // MINMAX_LIB_RAISE_SIZES_H
