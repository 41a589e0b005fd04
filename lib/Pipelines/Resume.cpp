#include "Resume.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

#include "minmax/Dialect/Marks.h"

namespace mlir::minmax {

namespace {
struct Resume : PassWrapper<Resume, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Resume)

  Resume() = default;
  /// The pass manager copies the options.
  Resume(const Resume &other) : PassWrapper(other) {}

  StringRef getName() const override { return "ResumePass"; }
  StringRef getArgument() const override { return "minmax-resume"; }
  StringRef getDescription() const override {
    return "Run the halves of quantize-minmax that a module still needs";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    for (const auto *half : {&quantize, &lower})
      for (const OpPassManager &pipeline : *half)
        pipeline.getDependentDialects(registry);
  }

  LogicalResult runAll(MutableArrayRef<OpPassManager> pipelines) {
    return success(llvm::all_of(pipelines, [&](OpPassManager &pipeline) {
      return succeeded(runPipeline(pipeline, getOperation()));
    }));
  }

  LogicalResult advance(ModuleOp module) {
    auto done = module->getAttrOfType<StringAttr>(kTargetAttrName);
    if (done && done != target && done != "quant")
      return emitError(module.getLoc())
             << "this is already the output of target=" << done.getValue()
             << "; start from the float model, or from target=quant";
    if (done)
      emitRemark(module.getLoc())
          << "this is already quantized, and keeps its scheme";
    if (done && done == target)
      return success();
    if (!done && failed(runAll(*quantize)))
      return failure();
    module->setAttr(kTargetAttrName, StringAttr::get(&getContext(), target));
    return runAll(*lower);
  }

  void runOnOperation() override {
    if (failed(advance(getOperation())))
      signalPassFailure();
  }

  Option<std::string> target{*this, "target",
                             llvm::cl::desc("What to mark the module with")};
  ListOption<OpPassManager> quantize{
      *this, "quantize", llvm::cl::desc("The passes up to quantized types")};
  ListOption<OpPassManager> lower{
      *this, "lower", llvm::cl::desc("The passes from there to the target")};
};
} // namespace

std::unique_ptr<Pass> createResumePass(StringRef target,
                                       const OpPassManager &quantize,
                                       const OpPassManager &lower) {
  auto pass = std::make_unique<Resume>();
  pass->target = target.str();
  pass->quantize = ArrayRef(quantize);
  pass->lower = ArrayRef(lower);
  return pass;
}

void registerResumePass() { PassRegistration<Resume>(); }

} // namespace mlir::minmax
