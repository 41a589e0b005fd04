// Ranges by tensor name, as other tools record them.

#ifndef MINMAX_IMPORT_NAMEDRANGES_H
#define MINMAX_IMPORT_NAMEDRANGES_H

#include "minmax/IO/InputFile.h"
#include "minmax/Import/ModuleStats.h"

namespace mlir::minmax {

struct NamedRange {
  std::string name;
  Range range;
  /// Whether the name may end in the type of its op, as in `relu_Relu`.
  bool hasOpType = false;
};
using NamedRanges = std::vector<NamedRange>;

/// Reads ONNX Runtime's calibration.json.
FailureOr<NamedRanges> parseOnnxRuntime(const llvm::json::Object &json,
                                        const TextFile &file);

/// Reads a TensorRT cache or a TPU-MLIR table.
FailureOr<NamedRanges> parseTable(const TextFile &file);

/// Replaces the ranges of the tensors whose locations have these names.
LogicalResult applyByName(const NamedRanges &named, const TextFile &file,
                          ModuleOp module, RangeMap &ranges);

} // namespace mlir::minmax

#endif // MINMAX_IMPORT_NAMEDRANGES_H
