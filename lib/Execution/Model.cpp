#include "minmax/Execution/Model.h"

#include "minmax/Dialect/Evaluator.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::minmax {

//===----------------------------------------------------------------------===//
// The entry
//===----------------------------------------------------------------------===//

static FunctionType getSignature(FunctionOpInterface function) {
  auto kept = function->getAttrOfType<TypeAttr>(kSignatureAttrName);
  auto type = dyn_cast<FunctionType>(kept ? kept.getValue()
                                          : function.getFunctionType());
  // Callers pass the codes of quantized tensors.
  AttrTypeReplacer storage;
  storage.addReplacement(
      [](quant::QuantizedType element) { return element.getStorageType(); });
  return type ? cast<FunctionType>(storage.replace(type)) : type;
}

static bool isPlainTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() &&
         tensor.getElementType().isIntOrIndexOrFloat() &&
         llvm::is_contained({1, 2, 4, 8},
                            getByteWidth(tensor.getElementType()));
}

FailureOr<Entry> Entry::find(ModuleOp module, StringRef name) {
  SmallVector<FunctionOpInterface> all, matches;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    // The C wrapper of a lowered function has a copy of its attributes.
    if (function.isExternal() || !getSignature(function) ||
        function.getName().starts_with("_mlir_ciface_"))
      continue;
    all.push_back(function);
    if (name.empty() ? function.isPublic() : function.getName() == name)
      matches.push_back(function);
  }
  if (matches.size() != 1) {
    InFlightDiagnostic error = emitError(module.getLoc());
    if (name.empty())
      error << "expected one public function, or --function to choose one";
    else
      error << "found no function '" << name << "'";
    error << "; the module has " << (all.empty() ? "none" : "");
    llvm::interleaveComma(
        all, error, [&](auto function) { error << "@" << function.getName(); });
    return error;
  }
  FunctionType type = getSignature(matches.front());
  if (!llvm::all_of(type.getInputs(), isPlainTensor) ||
      !llvm::all_of(type.getResults(), isPlainTensor))
    return emitError(matches.front().getLoc())
           << "expected a function of ranked tensors of floats or integers, "
              "but got "
           << type;
  return Entry{matches.front().getName().str(), type, matches.front().getLoc()};
}

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

/// Whether this is a float model with matmuls or convolutions. Raising changes
/// how floats round, which must not happen to what is left in a quantized one.
static bool gainsFromRaising(ModuleOp module) {
  return containsOp(module,
                    [](Operation *op) {
                      auto structured = dyn_cast<linalg::LinalgOp>(op);
                      return isHeavyTosaOp(op) ||
                             (structured && sumsFloatProducts(structured));
                    }) &&
         !isQuantized(module) && !containsOp(module, [](Operation *op) {
           return isa_and_present<MinMaxDialect>(op->getDialect());
         });
}

static LogicalResult lower(ModuleOp module, const Entry &entry,
                           const CpuOptions &options,
                           const std::function<void(ModuleOp)> &edit) {
  if (module.lookupSymbol<LLVM::LLVMFuncOp>(entry.name)) {
    if (edit)
      return emitError(entry.loc) << "cannot look inside the output of "
                                     "target=cpu; use that of target=quant";
    if (!options.tuned || options.threads != 1 || options.isa != "host")
      emitWarning(entry.loc) << "the output of target=cpu keeps the threads "
                                "and instruction set that it was made with";
    return success();
  }
  for (auto function : module.getOps<FunctionOpInterface>())
    function.setVisibility(function.getName() == entry.name
                               ? SymbolTable::Visibility::Public
                               : SymbolTable::Visibility::Private);
  PassManager pm(module.getContext());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createPinStatsPass({/*requireStats=*/false, /*statsFile=*/""}));
  if (options.tuned && gainsFromRaising(module))
    buildRaisePipeline(pm);
  buildBufferPipeline(pm, options);
  if (failed(pm.run(module)))
    return failure();
  if (edit)
    edit(module);
  pm.clear();
  buildLLVMPipeline(pm);
  return pm.run(module);
}

func::FuncOp declareCallback(ModuleOp module, StringRef name,
                             TypeRange inputs) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto callee = func::FuncOp::create(b, name, b.getFunctionType(inputs, {}));
  callee.setPrivate();
  return callee;
}

/// Stands in for `abort`, which a failed `cf.assert` calls after its message.
[[noreturn]] static void exitOnAssert() {
  std::fflush(stdout);
  llvm::errs() << "error: an assertion in the model failed on this input\n";
  std::_Exit(EXIT_FAILURE);
}

static llvm::Expected<std::unique_ptr<ExecutionEngine>>
createEngine(ModuleOp module) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  MLIRContext &context = *module.getContext();
  registerBuiltinDialectTranslation(context);
  registerLLVMDialectTranslation(context);
  registerOpenMPDialectTranslation(context);

  bool usesThreads = containsOp(module, [](Operation *op) {
    return op->getName().getDialectNamespace() == "omp";
  });
  std::string message;
  if (usesThreads && llvm::sys::DynamicLibrary::LoadLibraryPermanently(
                         MINMAX_OPENMP_LIBRARY, &message))
    return llvm::createStringError("threads need LLVM's OpenMP runtime: " +
                                   message);

  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();
  auto optimize = makeOptimizingTransformer(/*optLevel=*/2, /*sizeLevel=*/0,
                                            machine->get());
  ExecutionEngineOptions options;
  options.transformer = optimize;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  return ExecutionEngine::create(module, options, std::move(*machine));
}

FailureOr<Model> Model::compile(ModuleOp module, const Entry &entry,
                                const CpuOptions &options,
                                const Instrumentation &instrumentation) {
  if (failed(lower(module, entry, options, instrumentation.edit)))
    return failure();
  auto report = [&](llvm::Error error) {
    return emitError(entry.loc)
           << "cannot compile the model: " << llvm::toString(std::move(error));
  };
  auto engine = createEngine(module);
  if (!engine)
    return report(engine.takeError());
  (*engine)->registerSymbols([&](llvm::orc::MangleAndInterner mangle) {
    llvm::orc::SymbolMap symbols;
    auto define = [&](StringRef name, auto *address) {
      symbols[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(address),
                               llvm::JITSymbolFlags::Exported};
    };
    define("abort", exitOnAssert);
    for (auto [name, address] : instrumentation.callbacks)
      define(name, address);
    return symbols;
  });
  auto function = (*engine)->lookupPacked("_mlir_ciface_" + entry.name);
  if (!function)
    return report(function.takeError());

  Model model;
  model.type = entry.type;
  model.engine = std::move(*engine);
  model.function = *function;
  return model;
}

//===----------------------------------------------------------------------===//
// Calling
//===----------------------------------------------------------------------===//

namespace {
/// The words of a memref descriptor. The sizes follow, then the strides.
enum DescriptorWord : uint8_t { Allocation, Data, Offset, Sizes };
using Words = SmallVector<intptr_t, 16>;
} // namespace

static Words describe(const Tensor &tensor) {
  auto data = reinterpret_cast<intptr_t>(tensor.bytes.data());
  Words words{data, data, 0};
  llvm::append_range(words, tensor.shape);
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis)
    words.push_back(countElements(ArrayRef(tensor.shape).drop_front(axis + 1)));
  return words;
}

SmallVector<Tensor> Model::call(ArrayRef<Tensor> arguments) const {
  Words returned;
  for (Type result : type.getResults())
    returned.append(Sizes + 2 * cast<ShapedType>(result).getRank(), 0);
  SmallVector<Words> descriptors = llvm::map_to_vector(arguments, describe);
  SmallVector<void *> pointers;
  if (!returned.empty())
    pointers.push_back(returned.data());
  for (Words &words : descriptors)
    pointers.push_back(words.data());
  SmallVector<void *> packed;
  for (void *&pointer : pointers)
    packed.push_back(static_cast<void *>(&pointer));
  function(packed.data());

  SmallVector<Tensor> results;
  SetVector<void *> allocations;
  ArrayRef<intptr_t> words = returned;
  for (Type result : type.getResults()) {
    Type element = getElementTypeOrSelf(result);
    size_t rank = cast<ShapedType>(result).getRank(),
           width = getByteWidth(element);
    Shape shape(words.slice(Sizes, rank));
    const char *data =
        llvm::bit_cast<char *>(words[Data]) + words[Offset] * width;
    results.push_back(
        {element, shape, {data, data + countElements(shape) * width}});
    allocations.insert(llvm::bit_cast<void *>(words[Allocation]));
    words = words.drop_front(Sizes + 2 * rank);
  }
  for (void *allocation : allocations)
    std::free(allocation);
  return results;
}

} // namespace mlir::minmax
