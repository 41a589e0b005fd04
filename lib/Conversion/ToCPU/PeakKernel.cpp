// What a profile holds kernels against.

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

func::FuncOp createPeakKernel(ModuleOp module, StringRef name, bool isFloat) {
  const InstructionSet &isa = *findInstructionSet(name);
  const DotStep &dot = isFloat ? isa.floatDot : isa.codeDot;
  DenseSet<Value> none;
  // The builder makes a call, for which there is no use here.
  auto b = OpBuilder::atBlockEnd(module.getBody());
  auto caller =
      func::FuncOp::create(b, module.getLoc(), "", b.getFunctionType({}, {}));
  b.setInsertionPointToStart(caller.addEntryBlock());
  KernelBuilder k(func::ReturnOp::create(b, module.getLoc()), "peak",
                  {isa, 1, none});

  constexpr int64_t kSteps = 1 << 16, kSums = 12;
  Expr operand = hide(k.zeros(dot.getOperandType(k.b), isa.lanes * dot.depth));
  Exprs sums(kSums, k.zeros(dot.getSumType(k.b), isa.lanes));
  k.fold(k.index(0), k.index(kSteps), 1, sums, [&](Expr, Exprs next) {
    for (Expr &sum : next) {
      operand = hide(operand);
      sum = hide(dot.emit(sum, operand, operand));
    }
    return next;
  });
  SymbolTable symbols(module);
  auto kernel = symbols.lookup<func::FuncOp>(k.finish(symbols).getCallee());
  caller.erase();
  kernel->setAttr(kMultiplyAddsAttrName,
                  b.getI64IntegerAttr(kSteps * kSums * isa.lanes * dot.depth));
  return kernel;
}

} // namespace mlir::minmax
