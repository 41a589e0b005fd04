#include "minmax/Dialect/Emitter.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Numerics/Uniform.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_APPROXIMATEMATHPASS
#include "minmax/Passes.h.inc"

static Expr fma(Expr lhs, Expr rhs, Expr addend) {
  return lhs.emit<math::FmaOp>(lhs, rhs, addend);
}

/// The highest power's coefficient comes first.
static Expr emitPolynomial(Expr x, ArrayRef<double> coefficients) {
  Expr sum = x.constant(coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = fma(sum, x, x.constant(coefficient));
  return sum;
}

/// `2^(n - 1) * 2 e^r`, where `x = n ln 2 + r`. The first factor is built from
/// bits, and is zero and infinite at the two bounds.
static Expr emitExp(Expr x) {
  x = min(max(x, -87.5), 89.25);
  Expr bias = x.constant(kRoundingBias + 126);
  Expr biased = fma(x, x.constant(llvm::numbers::log2e), bias);
  Expr r = fma(biased - bias, x.constant(-llvm::numbers::ln2), x);
  Expr bits = x.emit<arith::BitcastOp>(
      x.withElement(x.getBuilder().getI32Type()), biased);
  Expr power = x.emit<arith::BitcastOp>(x.getType(), bits * (1 << 23));
  return emitPolynomial(r, {0.0165806301, 0.0837959647, 0.333352745,
                            0.999983013, 1.9999994, 2}) *
         power;
}

/// A minimax quotient, which is exactly 1 at the bound.
static Expr emitErf(Expr x) {
  constexpr double kBound = 3.56920862;
  x = min(max(x, -kBound), kBound);
  Expr square = x * x;
  Expr odd = x * emitPolynomial(square, {-3.50867964e-07, 1.55055386e-05,
                                         0.000338175683, 0.0405403562,
                                         0.134489045, 1.1283803});
  return odd /
         emitPolynomial(square, {0.00789647084, 0.0866820812, 0.452544749, 1});
}

/// These two take a tenth of a transformer's time in upstream's longer forms.
static Value approximate(ImplicitLocOpBuilder &b, Operation *op) {
  if (!isa<math::ExpOp, math::ErfOp>(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isF32())
    return {};
  Expr x(b, op->getOperand(0));
  // GELU divides by the root of 2, and erf is too flat to mind one more
  // rounding.
  APFloat divisor(0.0f);
  if (auto quotient = Value(x).getDefiningOp<arith::DivFOp>();
      quotient && isa<math::ErfOp>(op) &&
      matchPattern(quotient.getRhs(), m_ConstantFloat(&divisor)) &&
      std::isnormal(1 / divisor.convertToFloat()))
    x = Expr(b, quotient.getLhs()) * (1 / divisor.convertToFloat());
  return isa<math::ExpOp>(op) ? emitExp(x) : emitErf(x);
}

namespace {
struct ApproximateMath : impl::ApproximateMathPassBase<ApproximateMath> {
  void runOnOperation() override {
    rewriteInOrder(getOperation(), approximate);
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
