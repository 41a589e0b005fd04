#include "Program.h"

#include "minmax/CPU/Runtime/CInterface.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Constants.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::minmax {

/// LLVM may gain from knowing smaller constants.
static constexpr size_t kMinWeightBytes = 256;
/// More would balance many cores better, but each costs some milliseconds.
static constexpr size_t kMaxParts = 16;

//===----------------------------------------------------------------------===//
// Weights
//===----------------------------------------------------------------------===//

/// Empty unless `global` is a constant whose attribute is its image in memory.
static ArrayRef<char> getImage(LLVM::GlobalOp global) {
  auto value = dyn_cast_if_present<ElementsAttr>(global.getValueOrNull());
  if (!value || !global.getConstant() || global.getAddrSpace() != 0 ||
      global.getAlignment().value_or(1) > kBufferAlignment ||
      !value.getElementType().isIntOrFloat() ||
      !llvm::is_contained({8U, 16U, 32U, 64U},
                          value.getElementType().getIntOrFloatBitWidth()))
    return {};
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(Attribute(value)))
    return resource.getData();
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(Attribute(value));
  return dense && !dense.isSplat() ? dense.getRawData() : ArrayRef<char>();
}

void Program::takeWeights(ModuleOp source) {
  // In the order of use, so that a call reads them from start to end.
  SymbolTable symbols(source);
  source.walk([&](LLVM::AddressOfOp address) {
    auto global = symbols.lookup<LLVM::GlobalOp>(address.getGlobalName());
    ArrayRef<char> bytes = global ? getImage(global) : ArrayRef<char>();
    if (bytes.size() < kMinWeightBytes)
      return;
    weights.push_back({global.getName().str(), bytes, weightBytes});
    weightBytes += llvm::alignTo(bytes.size(), kBufferAlignment);
    global.removeValueAttr();
    global.setLinkage(LLVM::Linkage::External);
  });
  for (auto global :
       llvm::make_early_inc_range(source.getOps<LLVM::GlobalOp>()))
    if (getImage(global).size() >= kMinWeightBytes)
      global.erase();
}

llvm::GlobalVariable *Program::declareWeights(llvm::Module &part) const {
  llvm::GlobalVariable *all = part.getOrInsertGlobal(
      kWeightsName, llvm::ArrayType::get(
                        llvm::Type::getInt8Ty(part.getContext()), weightBytes));
  all->setConstant(true);
  all->setAlignment(llvm::Align(kBufferAlignment));
  return all;
}

void Program::referToWeights() {
  llvm::Type *byte = llvm::Type::getInt8Ty(*context);
  llvm::GlobalVariable *all = declareWeights(*module);
  for (const Weight &weight : weights) {
    llvm::GlobalVariable *own = module->getNamedGlobal(weight.name);
    own->replaceAllUsesWith(llvm::ConstantExpr::getInBoundsGetElementPtr(
        byte, all,
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(*context),
                               weight.offset)));
    own->eraseFromParent();
  }
}

void Program::copyWeights(char *destination) const {
  for (const Weight &weight : weights)
    llvm::copy(weight.bytes, destination + weight.offset);
}

void Program::defineWeights(llvm::Module &part, bool isWhole) const {
  std::string image(weightBytes, 0);
  copyWeights(image.data());
  llvm::GlobalVariable *all = declareWeights(part);
  all->setInitializer(llvm::ConstantDataArray::getString(
      part.getContext(), image, /*AddNull=*/false));
  if (isWhole)
    all->setLinkage(llvm::GlobalValue::InternalLinkage);
  else
    all->setVisibility(llvm::GlobalValue::HiddenVisibility);
}

//===----------------------------------------------------------------------===//
// Code
//===----------------------------------------------------------------------===//

llvm::Expected<Program> Program::translate(ModuleOp module,
                                           Processor processor) {
  MLIRContext &dialects = *module.getContext();
  registerBuiltinDialectTranslation(dialects);
  registerLLVMDialectTranslation(dialects);
  registerOpenMPDialectTranslation(dialects);

  Program program;
  program.takeWeights(module);
  program.context = std::make_unique<llvm::LLVMContext>();
  program.context->setDiscardValueNames(true);
  program.module = translateModuleToLLVMIR(module, *program.context, "model");
  if (!program.module)
    return llvm::createStringError("it has ops that LLVM IR cannot express");
  program.module->setTargetTriple(processor.triple);
  program.module->setDataLayout(processor.createMachine()->createDataLayout());
  program.referToWeights();
  for (llvm::GlobalObject &symbol : program.module->global_objects()) {
    if (symbol.isDeclaration())
      continue;
    // A function that the model calls memcpy must not stand in for C's.
    if (!symbol.getName().starts_with("minmax."))
      symbol.setName("minmax.model." + symbol.getName());
    symbol.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (auto *function = dyn_cast<llvm::Function>(&symbol))
      function->addFnAttr("tune-cpu", processor.tuning);
  }
  program.processor = std::move(processor);
  return program;
}

void Program::exportAs(StringRef function, const Twine &name) {
  llvm::Function *exported = module->getFunction(function);
  exported->setLinkage(llvm::GlobalValue::ExternalLinkage);
  exported->setName(name);
}

llvm::Expected<Objects> Program::emit(Output output, KernelCache *cache) {
  auto addWeights = [&](llvm::Module &part) {
    if (output != Output::PartsWithoutWeights)
      defineWeights(part, output == Output::Whole);
  };
  return emitObjects(*module, processor,
                     output == Output::Whole ? 1 : kMaxParts, addWeights,
                     cache);
}

} // namespace mlir::minmax
