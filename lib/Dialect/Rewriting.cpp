#include "minmax/Dialect/Rewriting.h"

#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::minmax {

static void eraseIfDead(Operation *op) {
  SetVector<Operation *> candidates;
  candidates.insert(op);
  while (!candidates.empty()) {
    Operation *candidate = candidates.pop_back_val();
    if (!isOpTriviallyDead(candidate))
      continue;
    for (Value operand : candidate->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        candidates.insert(producer);
    candidate->erase();
  }
}

void rewriteInOrder(
    Operation *root,
    function_ref<Value(ImplicitLocOpBuilder &, Operation *)> rewrite) {
  // In dominance order, so that every op erased has been visited already.
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PostOrder, ForwardDominanceIterator<>>(
      [&](Operation *op) {
        if (op->getNumResults() != 0)
          ops.push_back(op);
      });
  for (Operation *op : ops) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Value replacement = rewrite(builder, op);
    if (!replacement)
      continue;
    op->getResult(0).replaceAllUsesWith(replacement);
    eraseIfDead(op);
  }
  eraseDeadOps(root);
}

void resolveSizes(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  tensor::DimOp::getCanonicalizationPatterns(patterns, root->getContext());
  SmallVector<Operation *> dims;
  root->walk([&](tensor::DimOp dim) { dims.push_back(dim); });
  if (!dims.empty())
    (void)applyOpPatternsGreedily(
        dims, std::move(patterns),
        GreedyRewriteConfig().setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));
}

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace mlir::minmax
