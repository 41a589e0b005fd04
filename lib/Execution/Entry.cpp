#include "minmax/Execution/Entry.h"

#include "minmax/Execution/Tensor.h"
#include "minmax/Pipelines/Pipelines.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::minmax {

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

InFlightDiagnostic Entry::emitCompileError(llvm::Error error) const {
  return emitError(loc) << "cannot compile the model: "
                        << llvm::toString(std::move(error));
}

} // namespace mlir::minmax
