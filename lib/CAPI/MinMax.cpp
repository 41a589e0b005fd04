#include "minmax-c/MinMax.h"

#include "minmax/MinMax.h"
#include "minmax/Pipelines/Pipelines.h"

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
  minmax::QuantizeOptions parsed;
  std::string message;
  llvm::raw_string_ostream errors(message);
  if (succeeded(parsed.parseFromString(unwrap(options), errors))) {
    minmax::buildQuantizePipeline(*unwrap(manager), parsed);
    return mlirLogicalResultSuccess();
  }
  // LLVM explains a value of the wrong type only on standard error.
  if (message.empty())
    errors << "cannot parse a value in '" << unwrap(options) << "'";
  if (callback)
    callback(wrap(StringRef(message)), userData);
  return mlirLogicalResultFailure();
}

MlirLogicalResult mlirMinMaxCalibrate(MlirModule module, MlirStringRef function,
                                      intptr_t nInputs,
                                      const MlirStringRef *inputs,
                                      bool distributions) {
  minmax::CalibrateConfig config{{}, unwrap(function).str(), distributions};
  for (MlirStringRef path : ArrayRef(inputs, nInputs))
    config.inputs.push_back(unwrap(path).str());
  return wrap(minmax::calibrateModule(unwrap(module), config));
}
