#include "Lower.h"

#include "minmax/CPU/Runtime/CInterface.h"
#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::minmax {

/// Whether this is a float model with matmuls or convolutions. Raising changes
/// how floats round, which must not happen to what is left in a quantized one.
static bool gainsFromRaising(ModuleOp module) {
  auto isProduct = [](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    return isTosaContraction(op) ||
           (structured && sumsFloatProducts(structured));
  };
  auto isRaised = [](Operation *op) {
    return isa_and_present<MinMaxDialect>(op->getDialect());
  };
  return containsOp(module, isProduct) && !containsOp(module, isRaised) &&
         !isQuantizedModel(module);
}

static LogicalResult lowerToBuffers(ModuleOp module, const Entry &entry,
                                    const CpuOptions &options) {
  for (auto function : module.getOps<FunctionOpInterface>())
    function.setVisibility(function.getName() == entry.name
                               ? SymbolTable::Visibility::Public
                               : SymbolTable::Visibility::Private);
  PassManager pm(module.getContext());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createPinStatsPass());
  if (options.tuned && gainsFromRaising(module))
    buildRaisePipeline(pm);
  buildBufferPipeline(pm, options);
  return pm.run(module);
}

static LogicalResult lowerBuffers(ModuleOp module, const Entry &entry,
                                  const CpuOptions &options) {
  PassManager pm(module.getContext());
  // Each of the many passes would otherwise end in a check of every kernel.
  pm.enableVerifier(false);
  pm.addPass(createToCInterfacePass({entry.name}));
  pm.addPass(createSymbolDCEPass());
  buildLLVMPipeline(pm, options);
  return pm.run(module);
}

/// The output of target=cpu gets its C interface from a module that only
/// declares the entry.
static LogicalResult wrapLowered(ModuleOp module, const Entry &entry,
                                 const CpuOptions &options) {
  AttrTypeReplacer buffers;
  buffers.addReplacement([](RankedTensorType type) {
    return MemRefType::get(type.getShape(), type.getElementType());
  });
  module.getContext()->loadDialect<func::FuncDialect>();
  OwningOpRef<ModuleOp> wrapper = ModuleOp::create(entry.loc);
  auto b = ImplicitLocOpBuilder::atBlockEnd(entry.loc, wrapper->getBody());
  func::FuncOp::create(b, entry.name,
                       cast<FunctionType>(buffers.replace(entry.type)))
      .setPrivate();
  if (failed(lowerBuffers(*wrapper, entry, options)))
    return failure();
  // A number of threads that is given replaces the module's own default.
  for (auto global :
       llvm::make_early_inc_range(module.getOps<LLVM::GlobalOp>()))
    if (options.threads && global.getName().starts_with(kTeamPrefix))
      global.erase();
  SymbolTable symbols(module);
  for (auto symbol : wrapper->getOps<SymbolOpInterface>())
    if (!symbols.lookup(symbol.getName()))
      module.push_back(symbol->clone());
  return success();
}

FailureOr<Lowered> lower(ModuleOp module, const Entry &entry,
                         const CpuOptions &options,
                         const std::function<void(ModuleOp)> &edit) {
  bool isLowered = isa<LLVM::LLVMFuncOp>(module.lookupSymbol(entry.name));
  for (auto symbol : module.getOps<SymbolOpInterface>())
    if (symbol.getName().starts_with("minmax.") &&
        !(isLowered && symbol.getName().starts_with(kTeamPrefix)))
      return emitError(symbol.getLoc())
             << "names that start with 'minmax.' are reserved";
  if (isLowered && edit)
    return emitError(entry.loc) << "cannot look inside the output of "
                                   "target=cpu; use that of target=quant";
  if (isLowered && (!options.tuned || options.isa != "host"))
    emitWarning(entry.loc) << "the output of target=cpu keeps the kernels and "
                              "instruction set that it was made with";
  if (isLowered && options.threads && containsOp(module, isKernel) &&
      !module.lookupSymbol(kTeamRunName))
    emitWarning(entry.loc) << "the output of target=cpu from release 0.2 keeps "
                              "the threads that it was made with";
  if (!isLowered && failed(lowerToBuffers(module, entry, options)))
    return failure();

  Lowered lowered;
  Operation *function = module.lookupSymbol(entry.name);
  lowered.argumentAttrs =
      function->getAttrOfType<ArrayAttr>(kArgumentAttrsName);
  lowered.resultAttrs = function->getAttrOfType<ArrayAttr>(kResultAttrsName);
  if (edit)
    edit(module);
  if (failed(isLowered ? wrapLowered(module, entry, options)
                       : lowerBuffers(module, entry, options)))
    return failure();
  PassManager pm(module.getContext());
  pm.enableVerifier(false);
  pm.addPass(createUnwindFailuresPass());
  if (failed(pm.run(module)) || failed(verify(module)))
    return failure();

  lowered.workspaceBytes = module.lookupSymbol(kRunName)
                               ->getAttrOfType<IntegerAttr>(kWorkspaceAttrName)
                               .getInt();
  Operation *reserve = module.lookupSymbol(kReserveName);
  lowered.growsWorkspace = reserve != nullptr;
  lowered.allocates = containsOp(module, [&](Operation *op) {
    auto call = dyn_cast<LLVM::CallOp>(op);
    auto function = op->getParentOfType<LLVM::LLVMFuncOp>();
    return call && call.getCallee() == "malloc" && function != reserve &&
           function.getName() != kTeamRunName;
  });
  lowered.usesThreads = containsOp(module, [](Operation *op) {
    auto address = dyn_cast<LLVM::AddressOfOp>(op);
    return (address && address.getGlobalName() == kForkName) ||
           op->getName().getDialectNamespace() == "omp";
  });
  return lowered;
}

} // namespace mlir::minmax
