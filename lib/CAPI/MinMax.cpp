#include "minmax-c/MinMax.h"

#include "minmax/MinMax.h"

#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Registration.h"

using namespace mlir;

/// MLIR identifies a trait by its name, which GCC and clang spell differently.
/// A program normally shares the result with libMLIR, but MLIR's C library
/// hides it for three traits. So that library must be the first to ask for
/// those, or libMLIR would not see that our terminators are terminators.
static void resolveHiddenTraits() {
  MlirContext context = mlirContextCreateWithThreading(false);
  MlirModule module = mlirModuleCreateParse(
      context, mlirStringRefCreateFromCString(
                   "%0 = builtin.unrealized_conversion_cast to i1"));
  MlirBlock body = mlirModuleGetBody(module);
  mlirBlockGetTerminator(body);
  mlirSymbolTableDestroy(mlirSymbolTableCreate(mlirModuleGetOperation(module)));
  // A local scope ends at an op that is isolated from above.
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsUseLocalScope(flags);
  mlirAsmStateDestroy(mlirAsmStateCreateForValue(
      mlirOperationGetResult(mlirBlockGetFirstOperation(body), 0), flags));
  mlirOpPrintingFlagsDestroy(flags);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(MinMax, minmax_unresolved,
                                      minmax::MinMaxDialect)

MlirDialectHandle mlirGetDialectHandle__minmax__() {
  resolveHiddenTraits();
  return mlirGetDialectHandle__minmax_unresolved__();
}

void mlirMinMaxRegister(MlirDialectRegistry registry) {
  resolveHiddenTraits();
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
