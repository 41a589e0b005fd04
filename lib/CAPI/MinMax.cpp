#include "minmax-c/MinMax.h"

#include "minmax/MinMax.h"

#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Registration.h"

using namespace mlir;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(MinMax, minmax, minmax::MinMaxDialect)

void mlirMinMaxRegister(MlirDialectRegistry registry) {
  minmax::registerMinMax(*unwrap(registry));
}

MlirLogicalResult mlirMinMaxAddQuantizePipeline(MlirOpPassManager manager,
                                                MlirStringRef options,
                                                MlirStringCallback callback,
                                                void *userData) {
  minmax::QuantizeConfig config;
  if (llvm::Error error = config.parse(unwrap(options))) {
    std::string message = llvm::toString(std::move(error));
    if (callback)
      callback(wrap(StringRef(message)), userData);
    return mlirLogicalResultFailure();
  }
  minmax::addQuantizePipeline(*unwrap(manager), config);
  return mlirLogicalResultSuccess();
}
