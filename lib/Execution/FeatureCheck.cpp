#include "FeatureCheck.h"

#include "minmax/CPU/Runtime/CInterface.h"
#include "minmax/CPU/Targets/ArmFeatures.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::minmax {

namespace {
using B = llvm::IRBuilder<>;
/// Each feature, and whether the processor has it. The basic ones come first.
using Probes = SmallVector<std::pair<StringRef, llvm::Value *>>;
} // namespace

static llvm::Value *hasBits(B &b, llvm::Value *word, uint64_t bits) {
  return b.CreateICmpEQ(b.CreateAnd(word, bits),
                        llvm::ConstantInt::get(word->getType(), bits));
}

static llvm::Value *execute(B &b, StringRef instruction, StringRef registers,
                            unsigned results, ArrayRef<llvm::Value *> inputs) {
  auto words = [&](size_t count) {
    return SmallVector<llvm::Type *>(count, b.getInt32Ty());
  };
  auto *type = llvm::FunctionType::get(
      llvm::StructType::get(b.getContext(), words(results)),
      words(inputs.size()), /*isVarArg=*/false);
  return b.CreateCall(llvm::InlineAsm::get(type, instruction, registers,
                                           /*hasSideEffects=*/true),
                      inputs);
}

/// XCR0, which says what registers the system saves. Reading it faults unless
/// the system `hasXsave`.
static llvm::Value *readSavedRegisters(B &b, llvm::Value *hasXsave) {
  llvm::BasicBlock *before = b.GetInsertBlock();
  auto *read =
           llvm::BasicBlock::Create(b.getContext(), "", before->getParent()),
       *after =
           llvm::BasicBlock::Create(b.getContext(), "", before->getParent());
  b.CreateCondBr(hasXsave, read, after);
  b.SetInsertPoint(read);
  llvm::Value *low = b.CreateExtractValue(
      execute(b, "xgetbv", "={ax},={dx},{cx}", 2, b.getInt32(0)), 0);
  b.CreateBr(after);
  b.SetInsertPoint(after);
  llvm::PHINode *saved = b.CreatePHI(b.getInt32Ty(), 2);
  saved->addIncoming(b.getInt32(0), before);
  saved->addIncoming(low, read);
  return saved;
}

static Probes probeX86(B &b) {
  constexpr unsigned kEax = 0, kEbx = 1, kEcx = 2, kXsaveBit = 27;
  constexpr uint32_t kYmm = 0x6, kZmm = 0xE6;
  auto cpuid = [&](uint32_t leaf, uint32_t subleaf) {
    return execute(b, "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}", 4,
                   {b.getInt32(leaf), b.getInt32(subleaf)});
  };
  llvm::Value *lastLeaf = b.CreateExtractValue(cpuid(0, 0), kEax);
  // A leaf beyond the last gives the data of another.
  auto readLeaf7 = [&](uint32_t subleaf) {
    llvm::Value *leaf = cpuid(7, subleaf);
    return b.CreateSelect(b.CreateICmpUGE(lastLeaf, b.getInt32(7)), leaf,
                          llvm::Constant::getNullValue(leaf->getType()));
  };
  llvm::Value *first = cpuid(1, 0), *seventh = readLeaf7(0),
              *later = readLeaf7(1);
  auto has = [&](llvm::Value *leaf, unsigned word, unsigned bit) {
    return hasBits(b, b.CreateExtractValue(leaf, word), uint32_t{1} << bit);
  };
  llvm::Value *saved = readSavedRegisters(b, has(first, kEcx, kXsaveBit));

  const struct {
    StringRef name;
    llvm::Value *leaf;
    unsigned word, bit;
    uint32_t registers;
  } features[] = {{"sse3", first, kEcx, 0, 0},
                  {"ssse3", first, kEcx, 9, 0},
                  {"sse4.1", first, kEcx, 19, 0},
                  {"sse4.2", first, kEcx, 20, 0},
                  {"avx", first, kEcx, 28, kYmm},
                  {"avx2", seventh, kEbx, 5, kYmm},
                  {"fma", first, kEcx, 12, kYmm},
                  {"f16c", first, kEcx, 29, kYmm},
                  {"avxvnni", later, kEax, 4, kYmm},
                  {"avx512f", seventh, kEbx, 16, kZmm},
                  {"avx512dq", seventh, kEbx, 17, kZmm},
                  {"avx512bw", seventh, kEbx, 30, kZmm},
                  {"avx512vl", seventh, kEbx, 31, kZmm},
                  {"avx512vnni", seventh, kEcx, 11, kZmm},
                  {"avx512vbmi", seventh, kEcx, 1, kZmm}};
  Probes probes;
  for (const auto &[name, leaf, word, bit, registers] : features) {
    llvm::Value *isSaved = hasBits(b, saved, registers);
    probes.emplace_back(name, b.CreateAnd(has(leaf, word, bit), isSaved));
  }
  return probes;
}

static Probes probeArm(B &b, llvm::Module &module) {
  llvm::FunctionCallee read =
      module.getOrInsertFunction("getauxval", b.getInt64Ty(), b.getInt64Ty());
  Probes probes;
  for (auto [name, word, bit] : kArmFeatures)
    probes.emplace_back(name, hasBits(b, b.CreateCall(read, b.getInt64(word)),
                                      uint64_t{1} << bit));
  return probes;
}

/// Null, or a message that names the most basic feature that is missing.
static llvm::Value *findMissing(B &b, const Probes &probes,
                                const Processor &processor) {
  // LLVM knows which features the listed ones imply.
  std::unique_ptr<llvm::TargetMachine> machine = processor.createMachine();
  llvm::Value *message = llvm::ConstantPointerNull::get(b.getPtrTy());
  for (auto [name, isPresent] : llvm::reverse(probes))
    if (machine->getMCSubtargetInfo()->checkFeatures(("+" + name).str()))
      message = b.CreateSelect(
          isPresent, message,
          b.CreateGlobalString(("this processor lacks " + name +
                                "; compile the model with another --isa")
                                   .str()));
  return message;
}

/// Keeps `function`, and those that it calls, to the architecture's base.
static void useNoFeatures(llvm::Function &function) {
  function.addFnAttr("target-features", "");
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *call = dyn_cast<llvm::CallInst>(&instruction))
      if (llvm::Function *callee = call->getCalledFunction();
          callee && !callee->isDeclaration())
        useNoFeatures(*callee);
}

void addFeatureCheck(llvm::Module &module, const Processor &processor) {
  const llvm::Triple &triple = processor.triple;
  if (processor.features.empty() ||
      !(triple.isX86() || (triple.isAArch64() && triple.isOSLinux())))
    return;
  llvm::Function *model = module.getFunction(kRunName);
  model->setName("minmax.unchecked");
  model->addFnAttr(llvm::Attribute::NoInline);
  llvm::Function *run = llvm::Function::Create(
      model->getFunctionType(), llvm::GlobalValue::InternalLinkage, kRunName,
      module);
  for (StringRef name : kExportedNames)
    useNoFeatures(*module.getFunction(name));

  B b(module.getContext());
  auto addBlock = [&] {
    return llvm::BasicBlock::Create(b.getContext(), "", run);
  };
  llvm::BasicBlock *start = addBlock(), *probe = addBlock(),
                   *refuse = addBlock(), *accept = addBlock(),
                   *call = addBlock();
  // `cpuid` takes microseconds in a virtual machine, so a pass is remembered.
  auto *hasPassed = new llvm::GlobalVariable(
      module, b.getInt8Ty(), /*isConstant=*/false,
      llvm::GlobalValue::InternalLinkage, b.getInt8(0), "minmax.has_features");
  b.SetInsertPoint(start);
  llvm::LoadInst *known = b.CreateLoad(b.getInt8Ty(), hasPassed);
  known->setAtomic(llvm::AtomicOrdering::Monotonic);
  b.CreateCondBr(b.CreateIsNull(known), probe, call);

  b.SetInsertPoint(probe);
  llvm::Value *message = findMissing(
      b, triple.isX86() ? probeX86(b) : probeArm(b, module), processor);
  b.CreateCondBr(b.CreateIsNull(message), accept, refuse);
  b.SetInsertPoint(refuse);
  b.CreateRet(message);
  b.SetInsertPoint(accept);
  b.CreateStore(b.getInt8(1), hasPassed)
      ->setAtomic(llvm::AtomicOrdering::Monotonic);
  b.CreateBr(call);

  b.SetInsertPoint(call);
  b.CreateRet(b.CreateCall(model, llvm::to_vector_of<llvm::Value *>(
                                      llvm::make_pointer_range(run->args()))));
}

} // namespace mlir::minmax
