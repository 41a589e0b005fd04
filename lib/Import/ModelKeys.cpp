#include "minmax/Import/ModelKeys.h"

#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Stats.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/xxhash.h"

namespace mlir::minmax {

/// Whether an attribute can change what the model computes.
static bool matters(StringRef name) {
  return !name.contains('.') &&
         !llvm::is_contained({"arg_attrs", "res_attrs", "sym_visibility"},
                             name);
}

static void describe(Attribute attribute, raw_ostream &os) {
  auto hash = [&](ArrayRef<char> bytes) {
    os << llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size()));
  };
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute))
    hash(dense.getRawData());
  else if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute))
    hash(resource.getData());
  else
    os << attribute;
}

std::string fingerprint(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  DenseMap<Value, size_t> numbers;
  auto list = [&](ValueRange values) {
    for (Value value : values) {
      auto [entry, isNew] = numbers.try_emplace(value, numbers.size());
      os << " %" << entry->second;
      if (isNew)
        os << ":" << value.getType();
    }
    os << ";";
  };
  module.walk<WalkOrder::PreOrder>([&](Block *block) {
    list(block->getArguments());
    for (Operation &op : *block) {
      os << "\n" << op.getName();
      list(op.getOperands());
      list(op.getResults());
      for (NamedAttribute attribute : op.getAttrDictionary())
        if (matters(attribute.getName()))
          describe(attribute.getValue(),
                   os << " " << attribute.getName().getValue() << "=");
    }
  });
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text)),
                     /*LowerCase=*/true);
}

static bool handlesFloatTensors(Operation *root) {
  return containsOp(root, [](Operation *op) {
    return llvm::any_of(op->getResultTypes(), isFloatTensor);
  });
}

ModelKeys::ModelKeys(ModuleOp module) {
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (function.isExternal())
      continue;
    size_t tensorCount = 0, regionCount = 0;
    auto makeKey = [&](size_t &count, StringRef kind) {
      return llvm::formatv("{0}/{1}/{2}", function.getName(), count++, kind)
          .str();
    };
    auto addTensors = [&](ValueRange values, StringRef kind) {
      for (Value value : values)
        if (isFloatTensor(value.getType()))
          tensors.emplace_back(makeKey(tensorCount, kind), value);
    };
    addTensors(function.getArguments(), "argument");
    function->walk<WalkOrder::PreOrder>([&](Operation *op) {
      StringRef kind = op->getName().getStringRef();
      addTensors(op->getResults(), kind);
      if (op == function ||
          (isa<RegionBranchOpInterface>(op) && handlesFloatTensors(op)))
        for (Region &region : op->getRegions())
          if (!region.empty())
            regions.emplace_back(makeKey(regionCount, kind), &region);
    });
  }
}

} // namespace mlir::minmax
