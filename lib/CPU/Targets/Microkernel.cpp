#include "Microkernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::minmax {

Expr Microkernel::loadLhs(ArrayRef<Pointer> starts, int64_t lanes) const {
  Builder &b = starts.front().address.getBuilder();
  int64_t words = depth * getOperandBytes() / 4;
  Exprs parts;
  for (Pointer start : starts)
    parts.push_back(start.as(getAccumulatorType(b)).load(words));
  Expr all = rows * words == 1 ? splat(parts.front(), lanes)
                               : slice(concat(parts), 0, lanes);
  return reinterpret(all, getOperandType(b));
}

Exprs Microkernel::swapRowsAndBlocks(ArrayRef<Expr> registers) const {
  if (rows == 1)
    return Exprs(registers);
  int64_t lanes = widthOf(registers.front()), columns = lanes / rows;
  Expr all = concat(registers);
  Exprs swapped;
  for (int64_t i = 0; i < rows; ++i)
    swapped.push_back(permute(all, lanes, [&](int64_t lane) {
      return lane / columns * lanes + i * columns + lane % columns;
    }));
  return swapped;
}

Expr callIntrinsic(const Twine &name, Type type, ArrayRef<Expr> operands) {
  ImplicitLocOpBuilder &b = operands.front().getBuilder();
  return {b, LLVM::CallIntrinsicOp::create(b, type,
                                           b.getStringAttr("llvm." + name),
                                           SmallVector<Value>(operands))
                 .getResult(0)};
}

static Expr emitPairwiseProducts(Expr sums, Expr lhs, Expr rhs) {
  ImplicitLocOpBuilder &b = sums.getBuilder();
  auto halves = vector::DeinterleaveOp::create(
      b, Value(lhs.to(b.getI32Type()) * rhs.to(b.getI32Type())));
  return sums + (Expr(b, halves.getRes1()) + Expr(b, halves.getRes2()));
}

static Expr emitFma(Expr sums, Expr lhs, Expr rhs) {
  return sums.emit<math::FmaOp>(lhs, rhs, sums);
}

static Expr emitMultiplyAdd(Expr sums, Expr lhs, Expr rhs) {
  return sums + lhs * rhs;
}

constexpr Microkernel kPairwise{.name = "pairwise",
                                .emit = emitPairwiseProducts,
                                .operands = Microkernel::I16,
                                .depth = 2,
                                .temporaries = 2};
constexpr Microkernel kFma{
    .name = "fma", .emit = emitFma, .operands = Microkernel::F32};
constexpr Microkernel kMultiplyAdd{.name = "multiply-add",
                                   .emit = emitMultiplyAdd,
                                   .operands = Microkernel::F32,
                                   .temporaries = 1};

} // namespace mlir::minmax
