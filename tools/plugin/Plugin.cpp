// Adds the minmax dialect and passes to a stock mlir-opt.

#include "minmax/Dialect/Ops.h"
#include "minmax/Import/ModuleStats.h"
#include "minmax/Pipelines/Pipelines.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "MinMax", MINMAX_VERSION,
          [](DialectRegistry *registry) {
            registry->insert<minmax::MinMaxDialect>();
            minmax::allowStatsOps(*registry);
            minmax::registerPassesAndPipelines();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "MinMax", MINMAX_VERSION,
          minmax::registerPassesAndPipelines};
}
