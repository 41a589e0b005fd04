#include "Kernels.h"

#include "minmax/Dialect/Rewriting.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_TOKERNELSPASS
#include "minmax/Passes.h.inc"

static constexpr unsigned kMaxThreads = 1024;

static bool hasKernel(Operation *op) {
  if (isa<MaxPoolOp, SumPoolOp>(op)) {
    Window window = getWindow(op);
    return op->getNumOperands() == 1 && !window.empty() &&
           (window.back().isTrivial() || reducesRows(op));
  }
  return isa<MatmulOp>(op) || Layer::match(op);
}

static void emitPointwiseLoops(KernelBuilder &k, const Epilogue &epilogue) {
  Expr columns = epilogue.getColumnCount();
  k.loopInParallel(epilogue.getRowCount(), [&](Expr row, Expr) {
    k.loopOverVectors(columns, 2, [&](Expr column, int64_t width) {
      epilogue.emit(row, column, width);
    });
  });
}

static void emitKernel(KernelBuilder &kernel, const FusedGroup &group) {
  Epilogue epilogue(kernel, group);
  std::optional<Layer> layer = Layer::match(group.anchor);
  if (!group.anchor)
    emitPointwiseLoops(kernel, epilogue);
  else if (auto matmul = dyn_cast<MatmulOp>(group.anchor))
    emitMatmul(kernel, matmul, epilogue);
  else if (!layer)
    emitPool(kernel, group.anchor, epilogue);
  else if (layer->isDepthwise())
    emitDepthwise(kernel, *layer, epilogue);
  else if (!emitWinogradIfFaster(kernel, *layer, epilogue))
    emitDirectLayer(kernel, *layer, epilogue);
}

namespace {
struct ToKernels : impl::ToKernelsPassBase<ToKernels> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const InstructionSet *set = findInstructionSet(isa);
    if (failed(verifyOptions(set)) || failed(verifyResources(module)))
      return signalPassFailure();
    if (set->hasFma)
      selectFmaRescales(module);

    // A float layer that rounded otherwise could change the integers after it.
    bool isQuantized = module
                           .walk([](Operation *op) {
                             return llvm::isa<QuantizeOp, DequantizeOp,
                                              RescaleOp, FmaRescaleOp>(op)
                                        ? WalkResult::interrupt()
                                        : WalkResult::advance();
                           })
                           .wasInterrupted();
    InstructionSet chosen = isQuantized ? set->withSeparateRounding() : *set;

    SmallVector<FusedGroup> groups;
    for (auto function : module.getOps<func::FuncOp>())
      function.walk(
          [&](Block *block) { groups.append(fuse(*block, hasKernel)); });
    SymbolTable symbols(module);
    for (auto [number, group] : llvm::enumerate(groups)) {
      StringRef kind =
          group.anchor ? group.anchor->getName().stripDialect() : "pointwise";
      Value result = group.last->getResult(0);
      KernelBuilder kernel(result, (kind + "_" + Twine(number)).str(),
                           {chosen, threads});
      emitKernel(kernel, group);
      result.replaceAllUsesWith(kernel.finish(symbols));
    }
    // The sizes of results are the last thing to keep the replaced ops alive.
    resolveSizes(module);
    eraseDeadOps(module);
  }

  LogicalResult verifyOptions(const InstructionSet *set) {
    Location loc = getOperation().getLoc();
    if (threads == 0 || threads > kMaxThreads)
      return emitError(loc) << "expected 1 to " << kMaxThreads
                            << " threads, but got " << threads.getValue();
    if (set)
      return success();
    InFlightDiagnostic error = emitError(loc)
                               << "unknown instruction set '" << isa.getValue()
                               << "'; expected host";
    for (const InstructionSet &known : getInstructionSets())
      error << ", " << known.name;
    return error;
  }
};
} // namespace

} // namespace mlir::minmax
