#include "Processor.h"

#include "minmax/CPU/Targets/HostFeatures.h"
#include "minmax/Dialect/Marks.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

namespace mlir::minmax {

static llvm::Triple getHostTriple() {
  return llvm::Triple(llvm::sys::getProcessTriple());
}

static std::string getHostFeatures() {
  llvm::SubtargetFeatures features;
  for (const auto &[name, isPresent] : detectHostFeatures())
    features.AddFeature(name, isPresent);
  return features.getString();
}

static SmallVector<StringRef> splitFeatures(StringRef features) {
  SmallVector<StringRef> all;
  llvm::SplitString(features, all, ",");
  return all;
}

static llvm::Error checkFeatures(const Processor &processor) {
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      processor.target->createMCSubtargetInfo(processor.triple, "generic", ""));
  for (StringRef feature : splitFeatures(processor.features))
    if (llvm::none_of(info->getAllProcessorFeatures(), [&](const auto &known) {
          return feature == std::string("+") + known.Key;
        }))
      return llvm::createStringError("'" + feature + "' is not a feature of " +
                                     processor.triple.getArchName());
  return llvm::Error::success();
}

llvm::Expected<Processor> Processor::of(ModuleOp module, bool tuneForHost) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::InitializeAllAsmParsers();

  Processor processor;
  auto triple = module->getAttrOfType<StringAttr>(
      LLVM::LLVMDialect::getTargetTripleAttrName());
  processor.triple = triple ? llvm::Triple(triple.getValue()) : getHostTriple();
  std::string message;
  processor.target =
      llvm::TargetRegistry::lookupTarget(processor.triple, message);
  if (!processor.target || !processor.triple.isArch64Bit() ||
      !processor.triple.isLittleEndian())
    return llvm::createStringError(
        "expected a little-endian 64-bit target that LLVM knows, but got '" +
        processor.triple.str() + "'");

  if (auto features = module->getAttrOfType<StringAttr>(kFeaturesAttrName)) {
    processor.features = features.str();
    if (llvm::Error error = checkFeatures(processor))
      return error;
  } else if (processor.hasHostArchitecture()) {
    processor.features = getHostFeatures();
  }
  if (tuneForHost && processor.hasHostArchitecture())
    processor.tuning = llvm::sys::getHostCPUName();
  return processor;
}

bool Processor::hasHostArchitecture() const {
  return triple.getArch() == getHostTriple().getArch();
}

llvm::Error Processor::checkRunsOnHost() const {
  auto refuse = [](const Twine &reason) {
    return llvm::createStringError(
        "this machine cannot run code for that instruction set: it " + reason +
        "; choose another, or use 'minmax compile'");
  };
  if (!hasHostArchitecture())
    return refuse("is not " + triple.getArchName());
  llvm::StringMap<bool> host = detectHostFeatures();
  SmallVector<StringRef> missing;
  for (StringRef feature : splitFeatures(features))
    if (feature.starts_with("+") && !host.lookup(feature.drop_front()))
      missing.push_back(feature.drop_front());
  return missing.empty() ? llvm::Error::success()
                         : refuse("lacks " + llvm::join(missing, ", "));
}

std::unique_ptr<llvm::TargetMachine> Processor::createMachine() const {
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, "generic", features, {}, llvm::Reloc::PIC_));
}

} // namespace mlir::minmax
