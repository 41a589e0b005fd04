#include "minmax/Execution/Executable.h"

#include "Lower.h"
#include "OpenMP.h"
#include "Program.h"
#include "minmax/CPU/Runtime/CInterface.h"
#include "minmax/IO/MemoryLimit.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"

namespace mlir::minmax {
namespace orc = llvm::orc;

static constexpr llvm::StringLiteral kPackedName = "minmax.packed";

func::FuncOp declareCallback(ModuleOp module, StringRef name,
                             TypeRange inputs) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto callee = func::FuncOp::create(b, name, b.getFunctionType(inputs, {}));
  callee.setPrivate();
  return callee;
}

/// Stands in for `malloc`, which grants more than the process may fill.
static void *allocateWithinLimit(size_t bytes) {
  return fitsInMemory(bytes) ? std::malloc(bytes) : nullptr;
}

/// Lets C++ call `run` without knowing its signature.
static void addPackedEntry(llvm::Module &module) {
  llvm::IRBuilder<> b(module.getContext());
  llvm::Function *run = module.getFunction(kRunName);
  llvm::Function *packed = llvm::Function::Create(
      llvm::FunctionType::get(b.getPtrTy(), b.getPtrTy(), /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, kPackedName, module);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", packed));
  SmallVector<llvm::Value *> parameters;
  for (llvm::Argument &parameter : run->args())
    parameters.push_back(
        b.CreateLoad(parameter.getType(),
                     b.CreateConstGEP1_64(b.getInt64Ty(), packed->getArg(0),
                                          parameter.getArgNo())));
  b.CreateRet(b.CreateCall(run, parameters));
}

static llvm::Expected<std::unique_ptr<orc::LLJIT>>
load(Objects objects, ArrayRef<std::pair<StringRef, void *>> symbols) {
  auto jit = orc::LLJITBuilder().create();
  if (!jit)
    return jit;
  orc::SymbolMap addresses;
  for (auto [name, address] : symbols)
    addresses[(*jit)->mangleAndIntern(name)] = {
        orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
  if (llvm::Error error =
          (*jit)->getMainJITDylib().define(orc::absoluteSymbols(addresses)))
    return error;
  for (auto &object : objects)
    if (llvm::Error error = (*jit)->addObjectFile(std::move(object)))
      return error;
  return jit;
}

llvm::Error Executable::link(Program &program,
                             const Instrumentation &instrumentation,
                             KernelCache *cache) {
  weights = Pages(program.getWeightBytes());
  if (!weights.data())
    return llvm::createStringError("there is no memory for its weights");
  program.copyWeights(weights.data());
  addPackedEntry(program.getModule());
  for (StringRef name : kExportedNames)
    program.exportAs(name, name);
  auto objects = program.emit(Program::Output::PartsWithoutWeights, cache);
  if (!objects)
    return objects.takeError();

  auto symbols = instrumentation.callbacks;
  symbols.emplace_back("malloc", reinterpret_cast<void *>(allocateWithinLimit));
  symbols.emplace_back(kWeightsName, weights.data());
  if (llvm::Error error = load(std::move(*objects), symbols).moveInto(jit))
    return error;
  auto find = [&](StringRef name, auto *&function) -> llvm::Error {
    auto address = jit->lookup(name);
    if (address)
      function =
          address
              ->template toPtr<std::remove_reference_t<decltype(function)>>();
    return address.takeError();
  };
  return llvm::joinErrors(
      find(kPackedName, run),
      llvm::joinErrors(find(kReleaseName, release),
                       find(kSetThreadsName, setThreadCount)));
}

LogicalResult Executable::setThreads(int64_t threads) const {
  // The model's own search knows fewer names for it, and reports a failure.
  if (threads > 1)
    llvm::consumeError(loadOpenMP().takeError());
  if (const char *message = setThreadCount(threads))
    return emitError(entry.loc) << message;
  return success();
}

FailureOr<Executable> Executable::compile(
    ModuleOp module, const Entry &entry, const CpuOptions &options,
    const Instrumentation &instrumentation, KernelCache *cache) {
  FailureOr<Lowered> lowered =
      lower(module, entry, options, instrumentation.edit);
  if (failed(lowered))
    return failure();
  auto processor = Processor::of(module, /*tuneForHost=*/true);
  if (!processor)
    return entry.emitCompileError(processor.takeError());
  if (llvm::Error error = processor->checkRunsOnHost())
    return emitError(entry.loc) << llvm::toString(std::move(error));
  if (lowered->usesThreads)
    if (llvm::Error error = loadOpenMP().takeError())
      return emitError(entry.loc) << llvm::toString(std::move(error));

  Executable model(entry);
  model.workspaceBytes = lowered->workspaceBytes;
  auto program = Program::translate(module, *processor);
  if (llvm::Error error = program ? model.link(*program, instrumentation, cache)
                                  : program.takeError())
    return entry.emitCompileError(std::move(error));
  return model;
}

} // namespace mlir::minmax
