// Finds the tensor that a name in a stats file stands for.

#include "NamedRanges.h"

#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::minmax {

/// Importers give an op with several results a fused location, one part each.
static Location locateResult(Value value) {
  auto result = dyn_cast<OpResult>(value);
  auto fused = dyn_cast<FusedLoc>(value.getLoc());
  if (result && fused && fused.getLocations().size() > 1 &&
      fused.getLocations().size() == result.getOwner()->getNumResults())
    return fused.getLocations()[result.getResultNumber()];
  return value.getLoc();
}

/// Constants and unused results share a layer's name, but are not its output.
static bool canEndLayer(Value value) {
  return !value.use_empty() && !value.getDefiningOp<tensor::EmptyOp>() &&
         !matchPattern(value, m_Constant()) && !isConstant(value);
}

/// For each name, the last tensor that has it in each function. A name that
/// only constants have is there too, with no tensor.
static llvm::MapVector<StringRef, SmallVector<Value, 1>>
findLayerOutputs(ModuleOp module) {
  llvm::MapVector<StringRef, SmallVector<Value, 1>> outputs;
  module.walk([&](FunctionOpInterface function) {
    if (function.isExternal())
      return;
    llvm::MapVector<StringRef, Value> last;
    auto visit = [&](Value value) {
      if (!isa<TensorType>(value.getType()))
        return;
      locateResult(value)->walk([&](Location part) {
        if (auto name = dyn_cast<NameLoc>(part)) {
          Value &output = last[name.getName().getValue()];
          output = canEndLayer(value) ? value : output;
        }
        return WalkResult::advance();
      });
    };
    llvm::for_each(function.getArguments(), visit);
    // Backwards, so that an op's first result is the one that has its name.
    function->walk([&](Operation *op) {
      llvm::for_each(llvm::reverse(op->getResults()), visit);
    });
    for (auto [name, output] : last)
      outputs[name].append(output ? 1 : 0, output);
  });
  return outputs;
}

/// The names under which a model may know the tensor of `entry`, best first.
static SmallVector<std::string> listSpellings(const NamedRange &entry) {
  SmallVector<StringRef, 2> tensors{entry.name};
  // TPU-MLIR appends ONNX's op type. The tensors that its own rewrites add have
  // other endings, and other values.
  if (auto [tensor, type] = tensors.front().rsplit('_');
      entry.hasOpType && !type.empty() && llvm::isUpper(type.front()) &&
      llvm::all_of(type, llvm::isAlnum))
    tensors.push_back(tensor);
  // ONNX importers keep the names of nodes. PyTorch's default exporter names a
  // node after its output, and its older one an output after its node.
  SmallVector<std::string> spellings;
  for (StringRef tensor : tensors) {
    spellings.append({tensor.str(), ("node_" + tensor).str()});
    if (StringRef node = tensor.rtrim("0123456789");
        node.consume_back_insensitive("_output_"))
      spellings.push_back(node.str());
  }
  return spellings;
}

static std::string listNames(ArrayRef<StringRef> names) {
  return listSome(llvm::map_to_vector(
      names, [](StringRef name) { return ("'" + name + "'").str(); }));
}

LogicalResult applyByName(const NamedRanges &named, const TextFile &file,
                          ModuleOp module, RangeMap &ranges) {
  Location loc = file.locate(file.getText());
  if (named.empty())
    return emitError(loc) << "the file holds no ranges";
  auto outputs = findLayerOutputs(module);
  RangeMap found;
  SmallVector<StringRef> unmatched;
  for (const NamedRange &entry : named) {
    SmallVector<std::string> spellings = listSpellings(entry);
    const std::string *name = llvm::find_if(
        spellings, [&](StringRef own) { return outputs.contains(own); });
    if (name == spellings.end()) {
      unmatched.push_back(entry.name);
      continue;
    }
    // A fused location does not say which of its layers came last, and the
    // join of their ranges clips none of them.
    for (Value output : outputs.lookup(*name))
      if (isFloatTensor(output.getType()) && !entry.range.isEmpty())
        found[output] = found[output].join(entry.range);
  }
  for (const auto &[output, range] : found)
    ranges[output] = range;

  if (unmatched.empty())
    return success();
  if (unmatched.size() < named.size()) {
    emitWarning(loc) << "no location in the model matches " << unmatched.size()
                     << " of the " << named.size()
                     << " names: " << listNames(unmatched);
    return success();
  }
  InFlightDiagnostic error = emitError(loc)
                             << "no location in the model matches any name: "
                             << listNames(unmatched);
  if (outputs.empty())
    return error << "; the model has no names such as loc(\"conv1\"), so "
                    "export it with debug info";
  return error << "; the model has "
               << listNames(llvm::to_vector(llvm::make_first_range(outputs)));
}

} // namespace mlir::minmax
