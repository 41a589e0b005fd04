#include "minmax/Pipelines/Pipelines.h"

#include "Resume.h"
#include "minmax/Import/ModuleStats.h"
#include "minmax/Numerics/Scheme.h"
#include "minmax/Passes.h"

#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::minmax {

void buildRaisePipeline(OpPassManager &pm, bool mergesAffines) {
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createPreparePass());
  pm.addPass(createRaiseTosaPass());
  // Before any rewrite that takes two sizes for equal.
  pm.addPass(createCheckSizesPass());
  pm.addPass(createRaisePass());
  pm.addPass(createSimplifyPass({mergesAffines}));
}

// Below, a pass is nested where it can be, to take the kernels in parallel.

static void addBufferization(OpPassManager &pm) {
  using namespace bufferization;
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createGlobalConstantsPass());
  OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.functionBoundaryTypeConversion = LayoutMapOption::IdentityLayoutMap;
  pm.addPass(createOneShotBufferizePass(options));
  pm.addPass(createCopyViewsPass());
  pm.nestAny().addPass(createCanonicalizerPass());
}

static void addMemoryPlanning(OpPassManager &pm) {
  using namespace bufferization;
  pm.addPass(createPlanMemoryPass());
  pm.nestAny().addPass(createCanonicalizerPass());
  pm.nestAny().addPass(createBufferDeallocationSimplificationPass());
  pm.addPass(createLowerDeallocationsPass());
  pm.nestAny().addPass(createCanonicalizerPass());
  pm.addNestedPass<func::FuncOp>(createOptimizeAllocationLivenessPass());
  pm.addPass(createConvertBufferizationToMemRefPass());
}

static void addLoweringToLLVM(OpPassManager &pm) {
  pm.nestAny().addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createApproximateMathPass());
  arith::ArithExpandOpsPassOptions expansion;
  expansion.includeBf16 = true;
  pm.nestAny().addPass(arith::createArithExpandOpsPass(expansion));
  pm.nestAny().addPass(memref::createExpandStridedMetadataPass());
  pm.nestAny().addPass(createLowerAffinePass());
  pm.nestAny().addPass(createSCFToControlFlowPass());
  pm.addPass(createReturnFailuresPass());
  pm.nestAny().addPass(createConvertMathToLLVMPass());
  pm.addPass(createConvertMathToLibmPass());
  pm.addPass(createConvertVectorToLLVMPass());
  pm.nestAny().addPass(createArithToLLVMConversionPass());
  pm.addPass(createFinalizeMemRefToLLVMConversionPass());
  pm.addPass(createConvertFuncToLLVMPass());
  pm.addPass(createConvertControlFlowToLLVMPass());
  pm.nestAny().addPass(createConvertIndexToLLVMPass());
  pm.nestAny().addPass(createUBToLLVMConversionPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

/// The first steps of each target that can report a failure.
static void addCheckedIntegers(OpPassManager &pm) {
  pm.addPass(createFoldConstantsPass());
  pm.addPass(createFromTosaPass());
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createCheckSizesPass());
  pm.addPass(createCheckIndicesPass());
  pm.addPass(createMakeIntegerPass());
}

void buildKernelPipeline(OpPassManager &pm, const CpuOptions &options) {
  pm.addPass(createSkipUnusedRowsPass());
  pm.addPass(createSelectRescalesPass({options.isa}));
  pm.addPass(createFormKernelsPass());
  pm.addPass(createPlanKernelsPass({options.isa, options.threads.value_or(1)}));
  pm.addPass(createEmitKernelsPass());
}

void buildBufferPipeline(OpPassManager &pm, const CpuOptions &options) {
  addCheckedIntegers(pm);
  pm.addPass(createMarkEntriesPass());
  if (options.tuned) {
    buildKernelPipeline(pm, options);
    // No CSE here: each `to_buffer` marks where a kernel reads its tensor.
    pm.addPass(func::createDuplicateFunctionEliminationPass());
  }
  pm.addPass(createExpandPackedPass());
  pm.addPass(createToLinalgPass());
  addBufferization(pm);
}

void buildLLVMPipeline(OpPassManager &pm, const CpuOptions &options) {
  pm.addPass(createReserveScratchPass({options.threads.value_or(1)}));
  addMemoryPlanning(pm);
  pm.addPass(createScheduleKernelsPass({options.threads.value_or(1)}));
  addLoweringToLLVM(pm);
}

void buildCpuPipeline(OpPassManager &pm, const CpuOptions &options) {
  buildBufferPipeline(pm, options);
  buildLLVMPipeline(pm, options);
}

void buildImportStage(OpPassManager &pm, const QuantizeConfig &options) {
  // Bad settings are reported when the schemes are chosen.
  Scheme scheme;
  llvm::consumeError(scheme.apply(options.getSettings()));
  pm.addPass(createPinStatsPass({options.statsFile}));
  buildRaisePipeline(pm, scheme.isIntegerToInteger() && !scheme.isFloat);
}

void buildRangeStage(OpPassManager &pm, const QuantizeConfig &options) {
  pm.addPass(createChooseRangesPass());
  pm.addPass(createRebalancePass({options.isIntegerOnly()}));
  if (options.splitOutliers)
    pm.addPass(createSplitOutliersPass({options.isIntegerOnly()}));
  pm.addPass(
      createReduceNoisePass({options.isIntegerOnly(), options.quantizedIo,
                             options.strict, options.explain}));
}

void buildTypeStage(OpPassManager &pm, const QuantizeConfig &options,
                    bool explains, bool keepsSignature) {
  pm.addPass(createAssignTypesPass({options.strict, options.isIntegerOnly(),
                                    options.quantizedIo && !keepsSignature,
                                    explains}));
}

static void addLowering(OpPassManager &pm, const QuantizeConfig &options) {
  if (options.target == QuantizeTarget::Cpu)
    return buildCpuPipeline(pm, {/*tuned=*/true, options.isa, options.threads});
  if (options.target == QuantizeTarget::Linalg) {
    addCheckedIntegers(pm);
    pm.addPass(createExpandPackedPass());
    pm.addPass(createToLinalgPass());
  } else {
    pm.addPass(createFoldConstantsPass());
    pm.addPass(createCheckSizesPass());
  }
  if (options.target == QuantizeTarget::Tosa) {
    pm.addPass(createMakeIntegerPass());
    pm.addPass(createExpandPackedPass());
    pm.addPass(createToTosaPass());
  }
  pm.addPass(createCSEPass());
}

void buildQuantizePipeline(OpPassManager &pm, const QuantizeConfig &options) {
  OpPassManager quantize(ModuleOp::getOperationName()), lower = quantize;
  buildImportStage(quantize, options);
  quantize.addPass(
      createChooseSchemesPass({options.getSettings(), options.recipe}));
  buildRangeStage(quantize, options);
  buildTypeStage(quantize, options, options.explain);
  addLowering(lower, options);
  // In the order of `QuantizeTarget`.
  constexpr StringLiteral kTargets[] = {"quant", "linalg", "tosa", "cpu"};
  pm.addPass(createResumePass(kTargets[llvm::to_underlying(options.target)],
                              quantize, lower));
}

void registerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<MinMaxDialect>();
  allowStatsOps(registry);
}

} // namespace mlir::minmax
