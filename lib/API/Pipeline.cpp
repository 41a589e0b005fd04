#include "minmax/MinMax.h"
#include "minmax/Pipelines/Pipelines.h"

#include <mutex>

namespace mlir::minmax {

void registerMinMax(DialectRegistry &registry) {
  registerDialects(registry);
  static std::once_flag once;
  std::call_once(once, registerPassesAndPipelines);
}

void addQuantizePipeline(OpPassManager &pm, const QuantizeConfig &config) {
  buildQuantizePipeline(pm, config);
}

} // namespace mlir::minmax
