#include "Planner.h"

#include "minmax/CPU/Runtime/CInterface.h"
#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/TargetParser/Host.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_PLANKERNELSPASS
#include "minmax/Passes.h.inc"

static void recordTarget(ModuleOp module, const InstructionSet &set) {
  Builder b(module);
  module->setAttr(kFeaturesAttrName, b.getStringAttr(set.getFeatureString()));
  llvm::Triple triple(llvm::sys::getProcessTriple());
  if (set.architecture == llvm::Triple::UnknownArch ||
      set.architecture == triple.getArch())
    return;
  triple.setArch(set.architecture);
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  b.getStringAttr(triple.str()));
}

/// Codes that only kernels read may as well lie in memory as the microkernel
/// takes them. A layer then needs no copy of its input.
static void chooseLayouts(KernelOp kernel) {
  SmallVector<int64_t> shifted;
  for (OpResult result : kernel.getResults())
    if (!findPrivateViews(result).empty())
      shifted.push_back(result.getResultNumber());
  if (!shifted.empty())
    kernel.setUnsignedResults(ArrayRef(shifted));
}

namespace {
struct PlanKernels : impl::PlanKernelsPassBase<PlanKernels> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const InstructionSet *set = findInstructionSet(isa, module.getLoc());
    if (!set || failed(checkThreadCount(threads, module.getLoc())) ||
        failed(verifyResources(module)))
      return signalPassFailure();
    // A float layer that rounded otherwise could change the integers after it.
    Planner planner{*set, threads, /*hasExactFloats=*/isQuantizedModel(module)};
    module.walk([&](KernelOp kernel) {
      FailureOr<Stages> stages = readStages(kernel);
      if (failed(stages))
        return signalPassFailure();
      planner.plan(*stages).writeTo(kernel);
      if (set->int8.isLhsUnsigned())
        chooseLayouts(kernel);
    });
    recordTarget(module, *set);
  }
};
} // namespace

} // namespace mlir::minmax
