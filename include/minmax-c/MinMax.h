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

/// A tensor in row-major order. `type` is a ranked tensor type of static shape.
typedef struct {
  MlirType type;
  const void *data;
} MlirMinMaxTensor;

/// For these two handles, `ptr` is null after a failure, which has a
/// diagnostic.
typedef struct {
  void *ptr;
} MlirMinMaxSamples;
typedef struct {
  void *ptr;
} MlirMinMaxExecutable;

/// `paths` names a file or folder for each argument.
MLIR_CAPI_EXPORTED MlirMinMaxSamples
mlirMinMaxSamplesFromFiles(intptr_t nPaths, const MlirStringRef *paths);
/// Copies one tensor for each argument, with samples along its first axis.
MLIR_CAPI_EXPORTED MlirMinMaxSamples mlirMinMaxSamplesFromTensors(
    intptr_t nTensors, const MlirMinMaxTensor *tensors);
MLIR_CAPI_EXPORTED void mlirMinMaxSamplesDestroy(MlirMinMaxSamples samples);

/// As `minmax quantize`: returns a new module that reaches `minSqnr` dB on
/// held-out samples, or else a null one. `sqnr`, unless null, gets the figure.
MLIR_CAPI_EXPORTED MlirModule mlirMinMaxQuantize(MlirModule module,
                                                 MlirStringRef function,
                                                 MlirMinMaxSamples samples,
                                                 MlirStringRef options,
                                                 double minSqnr, double *sqnr);

/// As `minmax compile`: writes a .so or .o file, and a header beside it. An
/// empty `isa` means the host's.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirMinMaxCompileToFile(MlirModule module, MlirStringRef function,
                        MlirStringRef isa, MlirStringRef path);

/// Compiles in memory. The result needs the module's context, but not the
/// module.
MLIR_CAPI_EXPORTED MlirMinMaxExecutable
mlirMinMaxCompile(MlirModule module, MlirStringRef function);
MLIR_CAPI_EXPORTED void
mlirMinMaxExecutableDestroy(MlirMinMaxExecutable executable);
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirMinMaxSetThreads(MlirMinMaxExecutable executable, int64_t threads);

/// As `minmax run`: fills in one tensor for each of the function's results.
/// Their data lasts until the executable next runs. One run at a time.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirMinMaxRun(MlirMinMaxExecutable executable, MlirMinMaxSamples samples,
              intptr_t nResults, MlirMinMaxTensor *results);

#ifdef __cplusplus
}
#endif

#endif // MINMAX_C_MINMAX_H
