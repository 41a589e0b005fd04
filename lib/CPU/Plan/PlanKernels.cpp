#include "Planner.h"

#include "minmax/CPU/Runtime/CInterface.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Passes.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_PLANKERNELSPASS
#include "minmax/Passes.h.inc"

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
      if (kernel.getAlgorithmAttr())
        return;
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
