#include "Kernels.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_EMITKERNELSPASS
#include "minmax/Passes.h.inc"

static void emitKernel(KernelBuilder &kernel, const KernelPlan &plan,
                       const Stages &stages) {
  if (plan.algorithm == Algorithm::Pointwise ||
      plan.algorithm == Algorithm::Rows)
    return emitRows(kernel, plan, stages);
  if (plan.algorithm == Algorithm::Matmul)
    return emitMatmul(kernel, plan, stages);
  Operation *anchor = stages.front().anchor;
  Epilogue epilogue(kernel, stages.front());
  Layer layer = Layer::match(anchor).value_or(Layer{anchor});
  switch (plan.algorithm) {
  case Algorithm::Direct:
    return emitDirect(kernel, plan, layer, epilogue);
  case Algorithm::Depthwise:
    return emitDepthwise(kernel, plan, layer, epilogue);
  case Algorithm::Winograd:
    return emitWinograd(kernel, plan, layer, epilogue);
  case Algorithm::Grouped:
    return emitGroupedLinear(kernel, plan, cast<GroupedLinearOp>(anchor),
                             epilogue);
  case Algorithm::Transpose:
    return emitTranspose(kernel, cast<TransposeOp>(anchor));
  default:
    return emitPool(kernel, anchor, epilogue);
  }
}

/// As a profile names it.
static StringRef getKernelKind(Algorithm algorithm, const Stages &stages) {
  if (llvm::is_contained(
          {Algorithm::Direct, Algorithm::Grouped, Algorithm::Pool}, algorithm))
    return stages.front().anchor->getName().stripDialect();
  return algorithm == Algorithm::Matmul && stages.size() > 1
             ? "matmul+rows"
             : stringifyAlgorithm(algorithm);
}

static void printSizes(raw_ostream &os, ArrayRef<int64_t> sizes) {
  llvm::interleave(
      sizes, os,
      [&](int64_t size) {
        os << (ShapedType::isDynamic(size) ? "?" : std::to_string(size));
      },
      "x");
}

/// Tells a profile what the call does.
static void describe(func::CallOp call, StringRef kind, const Stages &stages) {
  Builder b(call);
  Operation *anchor = stages.front().anchor;
  std::optional<Layer> layer = Layer::match(anchor);
  std::string text;
  llvm::raw_string_ostream os(text);
  os << kind << " ";
  if (layer && !layer->isPerPixel())
    os << layer->y.size << "x" << layer->x.size << "/" << layer->x.stride
       << " ";
  int64_t depth = ShapedType::kDynamic;
  if (layer || isa_and_present<MatmulOp, GroupedLinearOp>(anchor)) {
    int64_t channels = shapeOf(anchor->getOperand(0)).back();
    depth = layer ? layer->depth() : channels;
    printSizes(os, channels);
    os << " to ";
  }
  ShapedType type =
      typeOf((anchor && !actsAlongRows(anchor) ? stages.front() : stages.back())
                 .result());
  printSizes(os, type.getShape());
  call->setAttr(kDescriptionAttrName, b.getStringAttr(text));
  if (ShapedType::isDynamic(depth) || !type.hasStaticShape())
    return;
  call->setAttr(kMultiplyAddsAttrName,
                b.getI64IntegerAttr(type.getNumElements() * depth));
  if (isF32Tensor(anchor->getOperand(0)))
    call->setAttr(kFloatAttrName, b.getUnitAttr());
}

static LogicalResult addUnsignedTensors(KernelOp op, DenseSet<Value> &tensors) {
  for (uint64_t index : op.getUnsignedResults().value_or(ArrayRef<int64_t>())) {
    SmallVector<Value> views;
    if (index < op.getNumResults())
      views = findPrivateViews(op.getResult(index));
    if (views.empty())
      return emitError(op.getLoc()) << "expected 'unsigned_results' to be i8 "
                                       "tensors that only kernels read";
    // The result itself will give way to the value that the body returns.
    views.front() = op.getBody()->getTerminator()->getOperand(index);
    tensors.insert_range(views);
  }
  return success();
}

/// The caller can then ask the ops for their sizes.
static void inlineBody(KernelOp op) {
  IRRewriter rewriter(op);
  Operation *end = op.getBody()->getTerminator();
  rewriter.inlineBlockBefore(op.getBody(), op);
  rewriter.replaceOp(op, end->getOperands());
  end->erase();
}

static LogicalResult emitKernels(ModuleOp module) {
  SmallVector<KernelOp> ops;
  module.walk([&](KernelOp op) { ops.push_back(op); });
  std::vector<std::pair<Stages, KernelPlan>> kernels;
  DenseSet<Value> unsignedTensors;
  for (KernelOp op : ops) {
    FailureOr<Stages> stages = readStages(op);
    if (failed(stages))
      return failure();
    FailureOr<KernelPlan> plan = KernelPlan::read(op, *stages);
    if (failed(plan) || failed(addUnsignedTensors(op, unsignedTensors)))
      return failure();
    recordTarget(module, plan->isa);
    kernels.emplace_back(std::move(*stages), *plan);
  }
  llvm::for_each(ops, inlineBody);

  SymbolTable symbols(module);
  SmallVector<std::pair<Value, Value>> results;
  for (auto [number, planned] : llvm::enumerate(kernels)) {
    const auto &[stages, plan] = planned;
    KernelBuilder kernel(stages.back().last, ("kernel_" + Twine(number)).str(),
                         plan.isa, unsignedTensors);
    emitKernel(kernel, plan, stages);
    describe(kernel.finish(symbols), getKernelKind(plan.algorithm, stages),
             stages);
    llvm::append_range(results, kernel.getResults());
  }
  for (auto [result, replacement] : results) {
    Operation *source = replacement.getDefiningOp();
    result.replaceUsesWithIf(replacement, [&](OpOperand &use) {
      Operation *user =
          source->getBlock()->findAncestorOpInBlock(*use.getOwner());
      return !user || source->isBeforeInBlock(user);
    });
  }
  // The sizes of results are the last thing to keep the replaced ops alive.
  resolveSizes(module);
  eraseDeadOps(module);
  return success();
}

namespace {
struct EmitKernels : impl::EmitKernelsPassBase<EmitKernels> {
  void runOnOperation() override {
    if (failed(verifyResources(getOperation())) ||
        failed(emitKernels(getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::minmax
