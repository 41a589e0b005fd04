#include "CrossCheck.h"

#include "Phrases.h"
#include "Scorer.h"
#include "TrialBuilder.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/IO/Progress.h"
#include "minmax/Import/ModuleStats.h"
#include "minmax/Passes.h"
#include "mlir/Dialect/Func/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/ScopeExit.h"

#include <future>

namespace mlir::minmax {

/// Shares of a result's greatest magnitude: far above the rounding of a deep
/// model, and for `f32` below the step of any quantized one.
static constexpr double kTolerance = 1e-3, kHalfTolerance = 0.03;
/// A result that should be 0 is nothing but rounding.
static constexpr double kLeastMagnitude = 1e-3;
/// Of a longer batch. A wrong stride shows only from the second sample on.
static constexpr int64_t kMostSamples = 2;

static bool hasHalfFloats(Operation *op) {
  return llvm::any_of(op->getResultTypes(), [](Type type) {
    return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
  });
}

static bool isFinite(const Batch &batch) {
  return llvm::all_of(batch.arguments, [](const Tensor &argument) {
    return HostTensor{{}, getFloats(argument)}.isFinite();
  });
}

/// The first batch without NaN or infinity, if there is one. The kernels need
/// not spread those as plain loops do.
static FailureOr<Batch> chooseBatch(const Samples &samples) {
  for (int64_t number = 0; number < samples.countBatches(); ++number)
    if (FailureOr<Batch> batch = samples.read(number);
        failed(batch) || isFinite(*batch))
      return batch;
  return samples.read(0);
}

/// Plain loops are slow, so this cuts the batch short if the model lets it.
static void shorten(Batch &batch, const Executable &model) {
  Batch shorter = batch;
  const Entry &entry = model.getEntry();
  for (auto [tensor, type] :
       llvm::zip_equal(shorter.arguments, entry.type.getInputs())) {
    if (tensor.shape.empty() || !cast<ShapedType>(type).isDynamicDim(0) ||
        tensor.shape[0] <= kMostSamples)
      return;
    tensor.bytes.resize(tensor.bytes.size() / tensor.shape[0] * kMostSamples);
    tensor.shape[0] = kMostSamples;
  }
  Silence refusal(entry.loc.getContext(), /*dropsErrors=*/true);
  if (succeeded(Runner(model).call(shorter.arguments)))
    batch = std::move(shorter);
}

/// Makes the last parallel loop of a reduction the innermost, where it can be
/// vectorized. Each sum keeps its order.
static Operation *interchange(RewriterBase &b, linalg::LinalgOp op) {
  SmallVector<unsigned> order, summed;
  op.getParallelDims(order);
  op.getReductionDims(summed);
  if (order.empty() || summed.empty())
    return op;
  order.insert(order.end() - 1, summed.begin(), summed.end());
  b.setInsertionPoint(op);
  auto generic = isa<linalg::GenericOp>(op)
                     ? cast<linalg::GenericOp>(*op)
                     : linalg::generalizeNamedOp(b, op).value_or(nullptr);
  if (!generic)
    return op;
  (void)linalg::interchangeGenericOp(b, generic, order);
  return generic;
}

/// Gives each loop nest a function, which equal ones share. LLVM takes time in
/// the square of the loops that one function has.
static void outlineLoops(ModuleOp module) {
  SmallVector<linalg::LinalgOp> ops;
  module.walk([&](linalg::LinalgOp op) {
    // A kernel cannot report a failure.
    if (isa<func::FuncOp>(op->getParentOp()) && op.hasPureBufferSemantics() &&
        llvm::all_of(*op.getBlock(), [](Operation &inner) {
          return isMemoryEffectFree(&inner) || isa<memref::LoadOp>(inner);
        }))
      ops.push_back(op);
  });
  IRRewriter b(module.getContext());
  for (auto [number, structured] : llvm::enumerate(ops)) {
    Operation *op = interchange(b, structured);
    b.setInsertionPoint(op);
    auto region = scf::ExecuteRegionOp::create(b, op->getLoc(), TypeRange());
    b.createBlock(&region.getRegion());
    op->moveBefore(scf::YieldOp::create(b, op->getLoc()));
    FailureOr<func::FuncOp> function =
        outlineSingleBlockRegion(b, region.getLoc(), region.getRegion(),
                                 ("minmax.loops." + Twine(number)).str());
    if (failed(function))
      continue;
    function->setPrivate();
    (*function)->setAttr(kKernelAttrName, b.getUnitAttr());
    (*function)->setAttr("passthrough", b.getStrArrayAttr({"noinline"}));
    Block &call = region.getRegion().front();
    call.back().erase();
    b.inlineBlockBefore(&call, region);
    b.eraseOp(region);
  }
  PassManager pm(module.getContext());
  pm.addPass(func::createDuplicateFunctionEliminationPass());
  (void)pm.run(module);
}

static FailureOr<Executable> compilePortable(ModuleOp module,
                                             const Entry &entry, bool isHalf) {
  Silence faults(module.getContext(), /*dropsErrors=*/true);
  // Long sums in half floats would be too far off to judge anything.
  PassManager widen(module.getContext());
  if (isHalf)
    widen.addPass(createPreparePass());
  if (failed(takeStats(module)) || failed(widen.run(module)))
    return failure();
  return Executable::compile(module, entry, {/*tuned=*/false},
                             {{}, outlineLoops});
}

/// Empty if the two agree.
static std::string describeDifference(const Tensor &portable,
                                      const Tensor &tuned, double tolerance,
                                      bool hasFiniteInput) {
  if (portable.shape != tuned.shape)
    return "has another shape with the tuned kernels than with plain loops";
  std::vector<float> wanted = getFloats(portable), found = getFloats(tuned);
  double magnitude = kLeastMagnitude, worst = 0;
  size_t place = 0;
  for (auto [i, x, y] : llvm::enumerate(wanted, found)) {
    if (!std::isfinite(x) || (!std::isfinite(y) && !hasFiniteInput))
      continue;
    magnitude = std::max<double>(magnitude, std::abs(x));
    double error = std::isnan(y) ? HUGE_VAL : std::abs(double{x} - y);
    if (error > worst)
      std::tie(worst, place) = std::pair(error, i);
  }
  if (worst <= tolerance * magnitude)
    return "";
  return "has " + formatNumber(found[place], 7) + " at element " +
         std::to_string(place) + " with the tuned kernels, but " +
         formatNumber(wanted[place], 7) + " with plain loops, a gap of " +
         formatNumber(worst / magnitude) + " times its greatest magnitude";
}

LogicalResult crossCheck(const Study &study, ModuleOp original,
                         const Executable &tuned,
                         function_ref<void()> meanwhile) {
  llvm::scope_exit otherwise(meanwhile);
  bool isHalf = containsOp(original, hasHalfFloats);
  double tolerance =
      study.floatTolerance.value_or(isHalf ? kHalfTolerance : kTolerance);
  if (std::isinf(tolerance))
    return success();
  Progress checking("checking the float model");
  FailureOr<Executable> portable =
      compilePortable(original, study.entry, isHalf);
  // Raising takes a few forms that upstream's lowerings do not.
  if (failed(portable)) {
    emitWarning(study.entry.loc)
        << "the float model is not checked against plain loops, which cannot "
           "express it; `minmax run --portable` says why";
    return success();
  }
  FailureOr<Batch> batch = chooseBatch(study.samples);
  if (failed(batch))
    return failure();
  shorten(*batch, tuned);
  Runner slow(*portable), fast(tuned);
  std::future<bool> ran = std::async(std::launch::async, [&] {
    return succeeded(slow.call(batch->arguments)) &&
           succeeded(fast.call(batch->arguments));
  });
  otherwise.release();
  meanwhile();
  if (!ran.get())
    return failure();
  for (auto [index, wanted, found] :
       llvm::enumerate(slow.getResults(), fast.getResults()))
    if (std::string difference =
            describeDifference(wanted, found, tolerance, isFinite(*batch));
        !difference.empty())
      return emitError(study.entry.loc)
             << "the float model is no sound reference: on a sample, result "
             << index << " " << difference
             << ". That is a fault in minmax, unless the model magnifies "
                "rounding; if it does, raise --float-tolerance from "
             << formatNumber(tolerance);
  return success();
}

} // namespace mlir::minmax
