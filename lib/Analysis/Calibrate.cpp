// A copy of the model is pinned everywhere, raised and simplified. The pins
// that survive are the tensors that quantization will ask about; each becomes a
// call back into this file.

#include "minmax/Analysis/Calibrate.h"

#include "minmax/Dialect/Evaluator.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Execution/Progress.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/ExecutionEngine/CRunnerUtils.h"
#include "mlir/IR/IRMapping.h"

#include <deque>

namespace mlir::minmax {

static constexpr llvm::StringLiteral kObserveName = "minmax_observe";

/// Takes an observer, then an unranked memref.
static void observe(int64_t observer, int64_t rank, void *descriptor) {
  DynamicMemRefType<float> tensor(
      ::UnrankedMemRefType<float>{rank, descriptor});
  llvm::bit_cast<RangeObserver *>(observer)->observe(
      {tensor.data + tensor.offset,
       static_cast<size_t>(
           countElements({tensor.sizes, static_cast<size_t>(rank)}))});
}

/// The tensors of the model that can carry stats.
static SmallVector<Value> collectTensors(ModuleOp module) {
  SmallVector<Value> tensors;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    ValueRange values = op->getResults();
    if (auto function = dyn_cast<func::FuncOp>(op);
        function && !function.isExternal())
      values = function.getArguments();
    for (Value value : values)
      if (isF32Tensor(value) && !isa<tensor::EmptyOp>(op) && !isConstant(value))
        tensors.push_back(value);
  });
  return tensors;
}

namespace {
struct Probe {
  RangeObserver observer;
  /// Indices into `collectTensors`.
  Shape tensors;
};
} // namespace

/// Replaces each pin with a call to `observe`.
static void insertProbes(ModuleOp module, std::deque<Probe> &probes) {
  module.getContext()
      ->loadDialect<bufferization::BufferizationDialect,
                    memref::MemRefDialect>();
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto unranked = mlir::UnrankedMemRefType::get(b.getF32Type(), 0);
  auto callee = func::FuncOp::create(
      b, kObserveName, b.getFunctionType({b.getI64Type(), unranked}, {}));
  callee.setPrivate();
  module.walk([&](PinOp pin) {
    b.setInsertionPoint(pin);
    Probe &probe = probes.emplace_back();
    probe.tensors = Shape(pin.getProbes().value_or(ArrayRef<int64_t>()));
    Value observer = arith::ConstantIntOp::create(
        b, reinterpret_cast<int64_t>(&probe.observer), 64);
    Value buffer = bufferization::ToBufferOp::create(
        b, MemRefType::get(shapeOf(pin), b.getF32Type()), pin.getInput(),
        /*read_only=*/true);
    func::CallOp::create(
        b, callee,
        ValueRange{observer, memref::CastOp::create(b, unranked, buffer)});
    pin.replaceAllUsesWith(pin.getInput());
    pin.erase();
  });
}

static LogicalResult runProbes(ModuleOp module, ArrayRef<Value> tensors,
                               const Entry &entry, const Samples &samples,
                               const CpuOptions &options,
                               std::deque<Probe> &probes) {
  IRMapping copies;
  OwningOpRef<ModuleOp> copy = cast<ModuleOp>(module->clone(copies));
  for (auto [index, tensor] : llvm::enumerate(tensors))
    pinValue(copies.lookup(tensor))
        .setProbes(ArrayRef(static_cast<int64_t>(index)));
  PassManager pm(module.getContext());
  buildRaisePipeline(pm);
  if (failed(pm.run(*copy)))
    return failure();
  insertProbes(*copy, probes);

  FailureOr<Model> model =
      Model::compile(*copy, entry, options,
                     {{kObserveName, reinterpret_cast<void *>(observe)}});
  if (failed(model))
    return failure();
  Progress progress("calibrating", samples.countBatches());
  for (int64_t number = 0; number < samples.countBatches(); ++number) {
    FailureOr<Batch> batch = samples.read(number);
    if (failed(batch))
      return failure();
    model->call(batch->arguments);
    progress.advance();
  }
  return success();
}

static std::string describe(Value tensor) {
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    return "argument " + std::to_string(argument.getArgNumber());
  return ("the result of " + tensor.getDefiningOp()->getName().getStringRef())
      .str();
}

/// Reports NaNs where they first appear, since they spread from there.
static LogicalResult reportNaNs(ArrayRef<Value> tensors,
                                ArrayRef<RangeObserver> observers) {
  bool warned = false;
  for (auto [tensor, observer] : llvm::zip_equal(tensors, observers)) {
    if (observer.sawNaN && observer.range.isEmpty())
      return emitError(tensor.getLoc())
             << describe(tensor)
             << " is NaN in every sample, so it has no range";
    if (observer.sawNaN && !std::exchange(warned, true))
      emitWarning(tensor.getLoc())
          << describe(tensor)
          << " holds NaN in some samples; ranges leave those values out";
  }
  return success();
}

/// Replaces the stats of the functions that ran. Those of others stay.
static void writeStats(ModuleOp module, ArrayRef<Value> tensors,
                       ArrayRef<RangeObserver> observers) {
  DenseMap<Value, Range> ranges;
  SetVector<func::FuncOp> ran;
  for (auto [tensor, observer] : llvm::zip_equal(tensors, observers)) {
    if (observer.range.isFinite())
      ranges[tensor] = observer.range;
    if (!observer.range.isEmpty())
      ran.insert(
          Value(tensor).getParentRegion()->getParentOfType<func::FuncOp>());
  }
  auto build = [&](ValueRange values) {
    return buildStats(
        module.getContext(),
        llvm::map_to_vector(values, [&](Value v) { return ranges.lookup(v); }));
  };
  auto name = StringAttr::get(module.getContext(), kStatsAttrName);
  for (func::FuncOp function : ran) {
    for (BlockArgument argument : function.getArguments()) {
      function.removeArgAttr(argument.getArgNumber(), name);
      if (Attribute stats = build(argument))
        function.setArgAttr(argument.getArgNumber(), name, stats);
    }
    for (unsigned index = 0; index < function.getNumResults(); ++index)
      function.removeResultAttr(index, name);
    function.getBody().walk([&](Operation *op) {
      op->removeDiscardableAttr(name);
      if (Attribute stats = build(op->getResults()))
        op->setDiscardableAttr(name, stats);
    });
  }
}

LogicalResult calibrate(ModuleOp module, const Entry &entry,
                        const Samples &samples, const CpuOptions &options) {
  module.getContext()->loadDialect<MinMaxDialect>();
  SmallVector<Value> tensors = collectTensors(module);
  if (tensors.empty())
    return emitError(entry.loc)
           << "expected a float model, but found no f32 tensor to measure";
  std::deque<Probe> probes;
  if (failed(runProbes(module, tensors, entry, samples, options, probes)))
    return failure();

  SmallVector<RangeObserver> observers(tensors.size());
  for (const Probe &probe : probes)
    for (int64_t index : probe.tensors)
      observers[index] = probe.observer;
  if (failed(reportNaNs(tensors, observers)))
    return failure();
  writeStats(module, tensors, observers);
  return success();
}

} // namespace mlir::minmax
