// One entry of a stats file's "tensors".

#ifndef MINMAX_LIB_IMPORT_TENSORJSON_H
#define MINMAX_LIB_IMPORT_TENSORJSON_H

#include "minmax/Numerics/Observer.h"

#include "llvm/Support/JSON.h"

namespace mlir::minmax {

/// Adds attributes to the object that is open.
void writeTensor(llvm::json::OStream &out, const TensorObserver &tensor);

/// Empty if `entry` is null or malformed.
std::optional<TensorObserver> parseTensor(const llvm::json::Object *entry);

} // namespace mlir::minmax

#endif // MINMAX_LIB_IMPORT_TENSORJSON_H
