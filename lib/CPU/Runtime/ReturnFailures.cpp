#include "Workspace.h"

#include "minmax/Dialect/Queries.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_RETURNFAILURESPASS
#include "minmax/Passes.h.inc"

static void returnOnFailure(cf::AssertOp check, size_t number) {
  std::string message = withPlace(check.getMsg(), check.getLoc());

  ImplicitLocOpBuilder b(check.getLoc(), check);
  Block *before = check->getBlock(), *passed = before->splitBlock(check),
        *failed =
            b.createBlock(before->getParent(), before->getParent()->end());
  func::ReturnOp::create(
      b, LLVM::createGlobalString(b.getLoc(), b,
                                  "minmax.failure." + std::to_string(number),
                                  message + '\0', LLVM::Linkage::Internal));
  b.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(b, check.getArg(), passed, failed);
  check.erase();
}

namespace {
struct ReturnFailures : impl::ReturnFailuresPassBase<ReturnFailures> {
  void runOnOperation() override {
    checkAllocations(getOperation());
    auto run = getOperation().lookupSymbol<func::FuncOp>(kRunName);
    if (!run || !isRun(run))
      return;
    for (auto [number, check] :
         llvm::enumerate(llvm::to_vector(run.getOps<cf::AssertOp>())))
      returnOnFailure(check, number);
  }
};
} // namespace

} // namespace mlir::minmax
