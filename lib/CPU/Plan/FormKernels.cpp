#include "Fusion.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Passes.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_FORMKERNELSPASS
#include "minmax/Passes.h.inc"

/// The kernel stands where its last op stood, which `fuse` has made safe.
static void formKernel(const Stages &stages) {
  SmallVector<Operation *> ops;
  SmallVector<Value> results;
  for (const FusedGroup &stage : stages) {
    llvm::append_range(ops, stage.getOps());
    results.push_back(stage.result());
  }
  llvm::sort(ops, std::mem_fn(&Operation::isBeforeInBlock));
  ImplicitLocOpBuilder b(ops.back()->getLoc(), ops.back());
  auto kernel =
      KernelOp::create(b, TypeRange(ValueRange(results)), ValueRange());
  Block *body = b.createBlock(&kernel.getRegion());
  for (Operation *op : ops)
    op->moveBefore(body, body->end());
  ReturnOp::create(b, results);
  for (auto [inner, outer] : llvm::zip_equal(results, kernel.getResults()))
    inner.replaceUsesWithIf(outer, [&](OpOperand &use) {
      return use.getOwner()->getBlock() != body;
    });
}

/// A module that was planned earlier has since got its run-time checks, some of
/// them inside its kernels.
static void hoistChecks(KernelOp kernel) {
  for (Operation &op : llvm::make_early_inc_range(*kernel.getBody())) {
    auto readsBody = [&](Operation *part) {
      return llvm::any_of(part->getOperands(), [&](Value operand) {
        return operand.getParentBlock() == kernel.getBody();
      });
    };
    if (!isa_and_present<MinMaxDialect>(op.getDialect()) && !isReshape(&op) &&
        !isa<tensor::ConcatOp>(op) && !containsOp(&op, readsBody))
      op.moveBefore(kernel);
  }
}

namespace {
struct FormKernels : impl::FormKernelsPassBase<FormKernels> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(verifyResources(module)))
      return signalPassFailure();
    // An op that only gives its sizes would otherwise prevent fusion.
    resolveSizes(module);
    eraseDeadOps(module);
    module.walk(hoistChecks);
    SmallVector<Stages> kernels;
    for (auto function : module.getOps<func::FuncOp>())
      function.walk([&](Block *block) {
        if (!isa<KernelOp>(block->getParentOp()))
          kernels.append(fuse(*block));
      });
    llvm::for_each(kernels, formKernel);
  }
};
} // namespace

} // namespace mlir::minmax
