// The C API, in the style of MLIR's own. See docs/embedding.md.

#ifndef MINMAX_C_MINMAX_H
#define MINMAX_C_MINMAX_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The dialect alone, which is enough to parse and print `target=quant`.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(MinMax, minmax);

/// Adds the minmax dialect and the upstream ones to `registry`, and makes the
/// passes and `quantize-minmax` known by name. May be called more than once.
MLIR_CAPI_EXPORTED void mlirMinMaxRegister(MlirDialectRegistry registry);

/// Adds `quantize-minmax` to a pass manager on modules, with `options` such as
/// "target=quant weight-type=i4". If they cannot be parsed it adds nothing, and
/// gives the message to `callback`, unless that is null. Settings of the scheme
/// that are out of bounds or in conflict fail the run, with a diagnostic.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirMinMaxAddQuantizePipeline(MlirOpPassManager manager, MlirStringRef options,
                              MlirStringCallback callback, void *userData);

/// Runs a float module on samples, and replaces its ops with copies that have
/// `minmax.stats`. `inputs` names a file or folder for each argument. An empty
/// `function` means the only public one. After a failure, which has a
/// diagnostic, the module is as it was.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirMinMaxCalibrate(MlirModule module, MlirStringRef function, intptr_t nInputs,
                    const MlirStringRef *inputs, bool distributions);

#ifdef __cplusplus
}
#endif

#endif // MINMAX_C_MINMAX_H
