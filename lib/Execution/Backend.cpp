#include "Backend.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SplitModule.h"

namespace mlir::minmax {

/// The fewest instructions that are worth a part.
static constexpr unsigned kPartSize = 2000;
static constexpr llvm::StringLiteral kKernelPrefix = "minmax.kernel.";

static bool isGeneratedKernel(const llvm::Function &function) {
  return function.hasFnAttribute("no-builtins");
}

static void runPasses(llvm::Module &module, llvm::TargetMachine &machine,
                      StringRef pipeline) {
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  // Unrolling would be most of the time that a model of plain loops takes.
  tuning.LoopUnrolling = llvm::any_of(module, isGeneratedKernel);
  llvm::PassBuilder builder(&machine, tuning);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

static SmallString<0> writeBitcode(const llvm::Module &module) {
  SmallString<0> bitcode;
  llvm::raw_svector_ostream os(bitcode);
  llvm::WriteBitcodeToFile(module, os);
  return bitcode;
}

/// Functions that may be inlined stay with their callers.
static std::vector<SmallString<0>> splitModule(llvm::Module &module,
                                               size_t maxParts) {
  size_t count =
      std::min<size_t>(module.getInstructionCount() / kPartSize, maxParts);
  if (count < 2)
    return {writeBitcode(module)};
  for (llvm::Function &function : module) {
    if (function.hasLocalLinkage() &&
        function.hasFnAttribute(llvm::Attribute::NoInline)) {
      function.setLinkage(llvm::GlobalValue::ExternalLinkage);
      function.setVisibility(llvm::GlobalValue::HiddenVisibility);
    }
  }
  std::vector<SmallString<0>> parts;
  auto addPart = [&](std::unique_ptr<llvm::Module> part) {
    // The JIT may load the parts far from each other.
    for (llvm::Function &function : *part) {
      if (function.isDeclaration()) {
        function.setVisibility(llvm::GlobalValue::DefaultVisibility);
        function.setDSOLocal(false);
      }
    }
    parts.push_back(writeBitcode(*part));
  };
  llvm::SplitModule(module, count, addPart, /*PreserveLocals=*/true,
                    /*RoundRobin=*/true);
  return parts;
}

static bool usesBf16(llvm::Module &module) {
  return llvm::any_of(module, [](llvm::Function &function) {
    return llvm::any_of(llvm::instructions(function), [](auto &instruction) {
      return instruction.getType()->getScalarType()->isBFloatTy();
    });
  });
}

/// Code generation calls this even to move a bf16, and GCC's runtime has had it
/// only since version 13.
static void defineBf16Rounding(llvm::Module &module) {
  llvm::IRBuilder<> b(module.getContext());
  // An f16 is returned in the same register, and needs no call itself.
  llvm::Function *function = llvm::Function::Create(
      llvm::FunctionType::get(b.getHalfTy(), b.getFloatTy(), false),
      llvm::GlobalValue::InternalLinkage, "__truncsfbf2", module);
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
  llvm::Value *real = function->getArg(0);
  llvm::Value *bits = b.CreateBitCast(real, b.getInt32Ty());
  llvm::Value *half =
      b.CreateAdd(b.CreateAnd(b.CreateLShr(bits, 16), 1), b.getInt32(0x7FFF));
  bits = b.CreateSelect(b.CreateFCmpUNO(real, real), b.CreateOr(bits, 0x400000),
                        b.CreateAdd(bits, half));
  b.CreateRet(b.CreateBitCast(
      b.CreateTrunc(b.CreateLShr(bits, 16), b.getInt16Ty()), b.getHalfTy()));
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
emitObject(llvm::Module &module, const Processor &processor,
           function_ref<void(llvm::Module &)> finish) {
  std::unique_ptr<llvm::TargetMachine> machine = processor.createMachine();
  runPasses(module, *machine, "globaldce,default<O2>");
  if (usesBf16(module))
    defineBf16Rounding(module);
  if (finish)
    finish(module);
  return llvm::orc::SimpleCompiler(*machine)(module);
}

/// The bitcode of `kernel` and what it uses, the same under any name.
static SmallString<0> extractKernel(llvm::Function &kernel,
                                    llvm::TargetMachine &machine) {
  llvm::ValueToValueMapTy copies;
  std::unique_ptr<llvm::Module> part = llvm::CloneModule(
      *kernel.getParent(), copies, [&](const llvm::GlobalValue *symbol) {
        const auto *function = dyn_cast<llvm::Function>(symbol);
        return symbol == &kernel || !function ||
               (function->hasLocalLinkage() &&
                !function->hasFnAttribute(llvm::Attribute::NoInline));
      });
  auto *copy = cast<llvm::Function>(copies[&kernel]);
  copy->setName(kKernelPrefix);
  copy->setLinkage(llvm::GlobalValue::ExternalLinkage);
  runPasses(*part, machine, "globaldce");
  return writeBitcode(*part);
}

/// Leaves only declarations of the kernels in `module`, and returns their code.
static llvm::Expected<Objects> takeKernels(llvm::Module &module,
                                           const Processor &processor,
                                           KernelCache &cache) {
  std::unique_ptr<llvm::TargetMachine> machine = processor.createMachine();
  std::vector<std::string> names;
  std::vector<std::pair<std::string, SmallString<0>>> missing;
  for (llvm::Function &kernel : llvm::make_early_inc_range(module)) {
    if (kernel.isDeclaration() || !isGeneratedKernel(kernel))
      continue;
    SmallString<0> bitcode = extractKernel(kernel, *machine);
    std::string name =
        (kKernelPrefix +
         llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(bitcode))))
            .str();
    if (llvm::Function *twin = module.getFunction(name)) {
      kernel.replaceAllUsesWith(twin);
      kernel.eraseFromParent();
      continue;
    }
    kernel.deleteBody();
    kernel.setName(name);
    kernel.setDSOLocal(false);
    names.push_back(name);
    if (!cache.objects[name])
      missing.emplace_back(name, std::move(bitcode));
  }
  llvm::Error error = llvm::parallelForEachError(
      missing, [&](const auto &entry) -> llvm::Error {
        llvm::LLVMContext context;
        auto part = llvm::parseBitcodeFile({entry.second, "kernel"}, context);
        if (!part)
          return part.takeError();
        (*part)->getFunction(kKernelPrefix)->setName(entry.first);
        return emitObject(**part, processor, nullptr)
            .moveInto(cache.objects.find(entry.first)->second);
      });
  if (error)
    return error;
  cache.reuses += names.size() - missing.size();
  Objects objects;
  for (const std::string &name : names)
    objects.push_back(llvm::MemoryBuffer::getMemBufferCopy(
        cache.objects[name]->getBuffer(), name));
  return objects;
}

llvm::Expected<Objects>
emitObjects(llvm::Module &module, const Processor &processor, size_t maxParts,
            function_ref<void(llvm::Module &)> finishFirst,
            KernelCache *cache) {
  // Of the many words that describe a memref, most functions read only one.
  runPasses(module, *processor.createMachine(),
            "globaldce,function(instsimplify,adce),deadargelim");
  llvm::Expected<Objects> kernels =
      cache ? takeKernels(module, processor, *cache) : Objects();
  if (!kernels)
    return kernels;
  // Threads cannot share a context, and bitcode is the way between contexts.
  std::vector<SmallString<0>> parts = splitModule(module, maxParts);
  size_t count = parts.size();
  Objects objects(count);
  auto emitPart = [&](size_t part) -> llvm::Error {
    llvm::LLVMContext context;
    context.setDiscardValueNames(true);
    auto copy = llvm::parseBitcodeFile({parts[part], "model"}, context);
    if (!copy)
      return copy.takeError();
    return emitObject(**copy, processor, part == 0 ? finishFirst : nullptr)
        .moveInto(objects[part]);
  };
  if (llvm::Error error = llvm::parallelForEachError(
          llvm::to_vector(llvm::seq(count)), emitPart))
    return error;
  std::ranges::move(*kernels, std::back_inserter(objects));
  return objects;
}

} // namespace mlir::minmax
