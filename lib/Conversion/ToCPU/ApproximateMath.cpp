#include "minmax/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_APPROXIMATEMATHPASS
#include "minmax/Passes.h.inc"

namespace {
struct ApproximateMath : impl::ApproximateMathPassBase<ApproximateMath> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
      return llvm::is_contained({math::ExpOp::getOperationName(),
                                 math::ErfOp::getOperationName(),
                                 math::TanhOp::getOperationName()},
                                name);
    });
    // LLVM has no power of a vector of exponents.
    math::populateExpansionPatterns(patterns, {"fpowi"});
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace

} // namespace mlir::minmax
