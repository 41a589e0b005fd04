// What a compiler needs to use minmax. minmax/API/Model.h has the rest. See
// docs/embedding.md.

#ifndef MINMAX_MINMAX_H
#define MINMAX_MINMAX_H

#include "minmax/Dialect/IntegerBuilder.h"
#include "minmax/Dialect/Ops.h"
#include "minmax/Pipelines/QuantizeConfig.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::minmax {

/// Adds the minmax dialect and the upstream ones to `registry`, and makes the
/// passes and `quantize-minmax` known by name. May be called more than once.
void registerMinMax(DialectRegistry &registry);

/// Adds `quantize-minmax` to a pass manager on modules. Settings that are out
/// of bounds or in conflict fail its run, with a diagnostic.
void addQuantizePipeline(OpPassManager &pm, const QuantizeConfig &config = {});

struct CalibrateConfig {
  /// For each argument, a file or folder of samples.
  std::vector<std::string> inputs;
  /// The entry, if there are several public functions.
  std::string function;
  /// Whether to record histograms too.
  bool distributions = false;
  /// Samples per call if the first axis is dynamic; 0 for a whole file.
  unsigned batchSize = 8;
};

/// Runs a float module on samples, and replaces its ops with copies that have
/// `minmax.stats`. After a failure, which has a diagnostic, the module is as it
/// was.
LogicalResult calibrateModule(ModuleOp module, const CalibrateConfig &config);

} // namespace mlir::minmax

#endif // MINMAX_MINMAX_H
