// Calibrates a model of one argument and prints it quantized, through the C
// API.

#include "minmax-c/MinMax.h"

#include <stdio.h>

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

static bool quantize(MlirModule module, const char *samples,
                     const char *options) {
  MlirStringRef input = mlirStringRefCreateFromCString(samples);
  MlirPassManager pm = mlirPassManagerCreate(mlirModuleGetContext(module));
  bool isDone = mlirLogicalResultIsSuccess(mlirMinMaxAddQuantizePipeline(
                    mlirPassManagerGetAsOpPassManager(pm),
                    mlirStringRefCreateFromCString(options), print, stderr)) &&
                mlirLogicalResultIsSuccess(mlirMinMaxCalibrate(
                    module, mlirStringRefCreate("", 0), 1, &input, false)) &&
                mlirLogicalResultIsSuccess(
                    mlirPassManagerRunOnOp(pm, mlirModuleGetOperation(module)));
  mlirPassManagerDestroy(pm);
  return isDone;
}

int main(int argc, char **argv) {
  if (argc != 4) {
    fprintf(stderr, "usage: %s MODEL SAMPLES OPTIONS\n", argv[0]);
    return 2;
  }
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirMinMaxRegister(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);

  MlirModule module = mlirModuleCreateParseFromFile(
      context, mlirStringRefCreateFromCString(argv[1]));
  bool isDone = !mlirModuleIsNull(module) && quantize(module, argv[2], argv[3]);
  if (isDone)
    mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return isDone ? 0 : 1;
}
