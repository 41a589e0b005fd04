#include "minmax/Dialect/Inlining.h"

#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"

namespace mlir::minmax {

static bool canInline(func::CallOp call, func::FuncOp callee) {
  constexpr size_t kMaxOps = 4096;
  return callee && callee.isPrivate() && !callee->isAncestor(call) &&
         callee.getBody().hasOneBlock() &&
         llvm::hasNItemsOrLess(callee.front(), kMaxOps) &&
         isa<func::ReturnOp>(callee.front().back());
}

static void inlineCalls(
    ModuleOp module,
    function_ref<bool(func::CallOp, func::FuncOp, bool isShared)> wants) {
  SymbolTable symbols(module);
  SetVector<func::FuncOp> inlined;
  // Callees tend to follow their callers, so this inlines the innermost first.
  SmallVector<func::CallOp> calls;
  llvm::StringMap<int> callCounts;
  module.walk([&](func::CallOp call) {
    calls.push_back(call);
    ++callCounts[call.getCallee()];
  });
  for (func::CallOp call : llvm::reverse(calls)) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (call->getParentOfType<ModuleOp>() != module ||
        !canInline(call, callee) ||
        !wants(call, callee, callCounts[call.getCallee()] > 1))
      continue;
    OpBuilder b(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      b.clone(op, mapping);
    call.replaceAllUsesWith(
        llvm::map_to_vector(callee.front().back().getOperands(),
                            [&](Value v) { return mapping.lookup(v); }));
    call.erase();
    inlined.insert(callee);
  }
  if (inlined.empty())
    return;
  if (auto uses = SymbolTable::getSymbolUses(&module.getBodyRegion())) {
    for (const SymbolTable::SymbolUse &use : *uses)
      inlined.remove(
          symbols.lookup<func::FuncOp>(use.getSymbolRef().getRootReference()));
    for (func::FuncOp function : inlined)
      function.erase();
  }
}

static bool lacksContractions(func::FuncOp function) {
  return llvm::none_of(function.front(), [](Operation &op) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(op))
      return sumsFloatProducts(structured);
    return isa<CallOpInterface, RegionBranchOpInterface>(op);
  });
}

void inlineHelpers(ModuleOp module) {
  inlineCalls(module,
              [](func::CallOp call, func::FuncOp callee, bool isShared) {
                return isShared || lacksContractions(callee) ||
                       llvm::any_of(call.getOperands(), isConstant);
              });
}

void inlineSharedFunctions(ModuleOp module) {
  inlineCalls(module, [](func::CallOp, func::FuncOp, bool isShared) {
    return isShared;
  });
}

} // namespace mlir::minmax
