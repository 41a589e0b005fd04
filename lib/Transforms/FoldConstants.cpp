#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "minmax/Passes.h.inc"

static bool needsFolding(Value value) {
  return isF32Tensor(value) && typeOf(value).hasStaticShape() &&
         !getConstantBytes(value) && isConstant(value);
}

namespace {
struct FoldConstants : impl::FoldConstantsPassBase<FoldConstants> {
  void runOnOperation() override {
    SetVector<Value> operands;
    getOperation().walk([&](Operation *op) {
      if (isa_and_present<MinMaxDialect>(op->getDialect()) &&
          op->getNumResults() == 1 && !isConstant(op->getResult(0)))
        operands.insert_range(
            llvm::make_filter_range(op->getOperands(), needsFolding));
    });
    for (Value value : operands) {
      ImplicitLocOpBuilder b(value.getLoc(), value.getDefiningOp());
      value.replaceAllUsesWith(
          createConstant(b, evaluate(value).broadcastTo(shapeOf(value))));
    }
    eraseDeadOps(getOperation());
  }
};
} // namespace

} // namespace mlir::minmax
