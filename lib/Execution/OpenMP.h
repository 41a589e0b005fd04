// Finds the runtime that kernels with several threads call.

#ifndef MINMAX_LIB_EXECUTION_OPENMP_H
#define MINMAX_LIB_EXECUTION_OPENMP_H

#include "llvm/Support/Error.h"

namespace mlir::minmax {

/// Loads LLVM's OpenMP runtime into this process, and returns its path.
llvm::Expected<std::string> loadOpenMP();

} // namespace mlir::minmax

#endif // MINMAX_LIB_EXECUTION_OPENMP_H
