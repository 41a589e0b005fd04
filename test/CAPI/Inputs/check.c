// Takes a model of one argument, and samples for it. Prints it quantized.

#undef NDEBUG

#include "minmax-c/MinMax.h"

#include "mlir-c/Diagnostics.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  char bytes[4096];
  size_t size;
} Text;

static void append(MlirStringRef piece, void *data) {
  Text *text = data;
  assert(text->size + piece.length < sizeof text->bytes);
  memcpy(text->bytes + text->size, piece.data, piece.length);
  text->size += piece.length;
  text->bytes[text->size] = '\0';
}

static MlirLogicalResult record(MlirDiagnostic diagnostic, void *text) {
  mlirDiagnosticPrint(diagnostic, append, text);
  return mlirLogicalResultSuccess();
}

/// Empties `text`, which must hold `part`.
static void expect(Text *text, const char *part) {
  if (!strstr(text->bytes, part))
    fprintf(stderr, "expected '%s' in '%s'\n", part, text->bytes);
  assert(strstr(text->bytes, part));
  *text = (Text){{0}, 0};
}

static MlirStringRef ref(const char *text) {
  return mlirStringRefCreateFromCString(text);
}

static Text print(MlirModule module) {
  Text text = {{0}, 0};
  mlirOperationPrint(mlirModuleGetOperation(module), append, &text);
  return text;
}

static bool quantize(MlirModule module, const char *options, Text *errors) {
  MlirPassManager pm = mlirPassManagerCreate(mlirModuleGetContext(module));
  bool isDone = mlirLogicalResultIsSuccess(mlirMinMaxAddQuantizePipeline(
                    mlirPassManagerGetAsOpPassManager(pm), ref(options),
                    errors ? append : NULL, errors)) &&
                mlirLogicalResultIsSuccess(
                    mlirPassManagerRunOnOp(pm, mlirModuleGetOperation(module)));
  mlirPassManagerDestroy(pm);
  return isDone;
}

static bool calibrate(MlirModule module, const char *function,
                      const char *samples) {
  MlirStringRef input = ref(samples);
  return mlirLogicalResultIsSuccess(
      mlirMinMaxCalibrate(module, ref(function), 1, &input, true));
}

static void checkDialectHandle(void) {
  MlirContext context = mlirContextCreate();
  assert(!mlirContextIsRegisteredOperation(context, ref("minmax.linear")));
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__minmax__(), context);
  assert(mlirContextIsRegisteredOperation(context, ref("minmax.linear")));
  // libMLIR must see the traits of our ops: the body ends in a terminator.
  MlirModule map = mlirModuleCreateParse(
      context, ref("%x = tensor.empty() : tensor<2xf32>\n"
                   "%y = minmax.map %x : (tensor<2xf32>) -> tensor<2xf32> {\n"
                   "^bb0(%e: f32): minmax.yield %e : f32 }"));
  assert(!mlirModuleIsNull(map));
  mlirModuleDestroy(map);
  mlirContextDestroy(context);
}

static void checkFailures(MlirModule module, const char *samples,
                          Text *errors) {
  Text before = print(module);
  assert(!calibrate(module, "", "missing.npy"));
  expect(errors, "No such file");
  assert(!calibrate(module, "other", samples));
  expect(errors, "other");
  assert(!quantize(module, "colour=red", errors));
  expect(errors, "colour");
  assert(!quantize(module, "target=gpu", errors));
  expect(errors, "target=gpu");
  assert(!quantize(module, "colour=red", NULL));
  Text after = print(module);
  assert(strcmp(before.bytes, after.bytes) == 0);

  MlirModule copy = mlirModuleFromOperation(
      mlirOperationClone(mlirModuleGetOperation(module)));
  assert(!quantize(copy, "weight-type=i9", errors));
  expect(errors, "expected weight-type to be");
  mlirModuleDestroy(copy);
}

/// Quantizes from memory, and holds the results against the float model's.
static void checkWholeJob(MlirModule module, Text *errors) {
  enum { kRows = 64 };
  float x[kRows][2];
  for (int row = 0; row < kRows; ++row) {
    x[row][0] = (float)(row % 7) - 3;
    x[row][1] = (float)(row % 11) / 4;
  }
  MlirContext context = mlirModuleGetContext(module);
  MlirMinMaxTensor tensor = {mlirTypeParseGet(context, ref("tensor<?x2xf32>")),
                             x};
  assert(!mlirMinMaxSamplesFromTensors(1, &tensor).ptr);
  expect(errors, "static shape");
  tensor.type = mlirTypeParseGet(context, ref("tensor<64x2xf32>"));
  MlirMinMaxSamples samples = mlirMinMaxSamplesFromTensors(1, &tensor);

  double sqnr = 0;
  assert(mlirModuleIsNull(mlirMinMaxQuantize(module, ref(""), samples,
                                             ref("plain-minmax"), 90, NULL)));
  expect(errors, "cannot reach the goal");
  MlirModule int8 =
      mlirMinMaxQuantize(module, ref(""), samples, ref(""), 20, &sqnr);
  assert(sqnr > 30 && sqnr < 90);
  assert(mlirLogicalResultIsSuccess(
      mlirMinMaxCompileToFile(int8, ref(""), ref("generic"), ref("int8.o"))));
  MlirMinMaxExecutable executable = mlirMinMaxCompile(int8, ref(""));
  mlirModuleDestroy(int8);

  MlirMinMaxTensor result;
  assert(mlirLogicalResultIsFailure(mlirMinMaxSetThreads(executable, 0)));
  expect(errors, "1 to 1024");
  assert(mlirLogicalResultIsFailure(
      mlirMinMaxRun(executable, samples, 2, &result)));
  expect(errors, "1 results");
  assert(mlirLogicalResultIsSuccess(
      mlirMinMaxRun(executable, samples, 1, &result)));
  assert(mlirTypeEqual(result.type, tensor.type));
  const float (*y)[2] = result.data;
  for (int row = 0; row < kRows; ++row) {
    float error = y[row][1] - (12.7f * x[row][0] - 5 * x[row][1]);
    assert(error * error < 0.25f);
  }
  mlirMinMaxExecutableDestroy(executable);
  mlirMinMaxSamplesDestroy(samples);
}

int main(int argc, char **argv) {
  assert(argc == 3);
  checkDialectHandle();

  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirMinMaxRegister(registry);
  mlirMinMaxRegister(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  Text errors = {{0}, 0};
  mlirContextAttachDiagnosticHandler(context, record, &errors, NULL);

  MlirModule module = mlirModuleCreateParseFromFile(context, ref(argv[1]));
  checkFailures(module, argv[2], &errors);
  checkWholeJob(module, &errors);
  assert(calibrate(module, "forward", argv[2]));
  // This method needs the distributions.
  assert(quantize(module, "target=quant range-method=percentile percentile=100",
                  &errors));
  puts(print(module).bytes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
