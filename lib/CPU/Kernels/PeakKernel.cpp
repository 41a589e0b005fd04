// Measures the core's peak multiply-add rate, which a profile compares kernels
// to.

#include "KernelBuilder.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/TargetParser/Host.h"

namespace mlir::minmax {

/// The same value, but LLVM no longer knows that, and must compute it.
static Expr hide(Expr value) {
  ImplicitLocOpBuilder &b = value.getBuilder();
  bool isArm = llvm::Triple(llvm::sys::getProcessTriple()).isAArch64();
  return {b, LLVM::InlineAsmOp::create(b, value.getType(), Value(value), "",
                                       isArm ? "=w,0" : "=v,0",
                                       /*has_side_effects=*/true, false,
                                       LLVM::TailCallKind::None, {}, {})
                 .getResult(0)};
}

FailureOr<func::FuncOp> createPeakKernel(ModuleOp module, StringRef isaName,
                                         bool isFloat) {
  const InstructionSet *set = findInstructionSet(isaName, module.getLoc());
  if (!set)
    return failure();
  const InstructionSet &isa = *set;
  const Microkernel &microkernel = isFloat      ? isa.f32
                                   : isa.matrix ? *isa.matrix
                                                : isa.int8;
  DenseSet<Value> none;
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto caller = func::FuncOp::create(b, "measure", b.getFunctionType({}, {}));
  b.setInsertionPointToStart(caller.addEntryBlock());
  KernelBuilder k(arith::ConstantIndexOp::create(b, 0), "peak", isa, none);
  constexpr int64_t kSteps = 1 << 16, kSums = 12;
  Expr operand = hide(k.zeros(microkernel.getOperandType(k.b),
                              isa.bytes() / microkernel.getOperandBytes()));
  Exprs sums(kSums, k.zeros(microkernel.getAccumulatorType(k.b), isa.lanes));
  k.fold(k.index(0), k.index(kSteps), 1, sums, [&](Expr, Exprs next) {
    for (Expr &sum : next) {
      operand = hide(operand);
      sum = hide(microkernel.emit(sum, operand, operand));
    }
    return next;
  });
  SymbolTable symbols(module);
  k.finish(symbols);
  func::ReturnOp::create(b);
  caller->setAttr(
      kMultiplyAddsAttrName,
      b.getI64IntegerAttr(kSteps * kSums * isa.lanes * microkernel.depth));
  return caller;
}

} // namespace mlir::minmax
