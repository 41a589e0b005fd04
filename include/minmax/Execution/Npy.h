// NumPy's .npy files.

#ifndef MINMAX_EXECUTION_NPY_H
#define MINMAX_EXECUTION_NPY_H

#include "minmax/Execution/Tensor.h"

namespace mlir::minmax {

/// A checked header. The data stays on disk until asked for.
class NpyFile {
public:
  static FailureOr<NpyFile> open(StringRef path, MLIRContext *context);

  StringRef getPath() const { return path; }
  RankedTensorType getType() const { return type; }

  /// Reads `count` elements from `first` on, in row-major order.
  FailureOr<Tensor> read(int64_t first, int64_t count) const;

private:
  std::string path;
  RankedTensorType type;
  uint64_t dataOffset = 0;
  bool isByteSwapped = false, isColumnMajor = false;
};

void writeNpy(raw_ostream &os, Tensor tensor);

} // namespace mlir::minmax

#endif // MINMAX_EXECUTION_NPY_H
