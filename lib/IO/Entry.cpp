#include "minmax/IO/Entry.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/IO/Tensor.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::minmax {

/// Callers pass the codes of quantized tensors.
static SmallVector<Type> getCallersTypes(TypeRange types,
                                         ArrayAttr attributes) {
  SmallVector<Type> all(types);
  for (auto [index, type] : llvm::enumerate(all)) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      continue;
    auto own = attributes && index < attributes.size()
                   ? dyn_cast<DictionaryAttr>(attributes[index])
                   : nullptr;
    Type element = tensor.getElementType();
    bool isUnsigned = own && own.contains(kUnsignedAttrName);
    if (auto quantized = dyn_cast<quant::QuantizedType>(element)) {
      element = quantized.getStorageType();
      isUnsigned = !quantized.isSigned();
    }
    if (isUnsigned && element.isInteger(8))
      element = IntegerType::get(type.getContext(), 8, IntegerType::Unsigned);
    type = tensor.clone(element);
  }
  return all;
}

static FunctionType getSignature(FunctionOpInterface function) {
  auto kept = function->getAttrOfType<TypeAttr>(kSignatureAttrName);
  auto type = dyn_cast<FunctionType>(kept ? kept.getValue()
                                          : function.getFunctionType());
  if (!type)
    return type;
  return type.clone(getCallersTypes(type.getInputs(),
                                    kept ? function->getAttrOfType<ArrayAttr>(
                                               kArgumentAttrsName)
                                         : function.getArgAttrsAttr()),
                    getCallersTypes(type.getResults(),
                                    kept ? function->getAttrOfType<ArrayAttr>(
                                               kResultAttrsName)
                                         : function.getResAttrsAttr()));
}

bool isPlainTensor(Type type) {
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
  FunctionOpInterface function = matches.front();
  Entry entry{function.getName().str(), type, function.getLoc()};
  // Lowering spreads each tensor over several arguments.
  bool isLowered = function.getNumArguments() != type.getNumInputs();
  for (unsigned index = 0; index < type.getNumInputs(); ++index)
    entry.arguments.push_back({isLowered ? UnknownLoc::get(module.getContext())
                                         : function.getArgument(index).getLoc(),
                               findSignedness(function, index)});
  return entry;
}

std::string Entry::describeArgument(size_t index) const {
  return minmax::describeArgument(
      index, llvm::map_to_vector(arguments, std::mem_fn(&Argument::loc)));
}

InFlightDiagnostic Entry::emitCompileError(llvm::Error error) const {
  return emitError(loc) << "cannot compile the model: "
                        << llvm::toString(std::move(error));
}

} // namespace mlir::minmax
