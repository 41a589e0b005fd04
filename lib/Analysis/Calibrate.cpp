// A copy of the model is pinned everywhere, raised and simplified. The pins
// that survive are the tensors that quantization will ask about; each becomes a
// call back into this file, as does the start of each branch.

#include "minmax/Analysis/Calibrate.h"

#include "minmax/Dialect/Evaluator.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Execution/Progress.h"
#include "minmax/Import/ModelKeys.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/ExecutionEngine/CRunnerUtils.h"
#include "mlir/IR/IRMapping.h"

#include <deque>

namespace mlir::minmax {

static constexpr llvm::StringLiteral kObserveName = "minmax_observe";
static constexpr llvm::StringLiteral kEnterName = "minmax_enter";

/// Takes an observer, then an unranked memref.
static void observe(int64_t observer, int64_t rank, void *descriptor) {
  DynamicMemRefType<float> tensor(
      ::UnrankedMemRefType<float>{rank, descriptor});
  llvm::bit_cast<RangeObserver *>(observer)->observe(
      {tensor.data + tensor.offset,
       static_cast<size_t>(
           countElements({tensor.sizes, static_cast<size_t>(rank)}))});
}

/// Takes the flag that says whether a region ran.
static void enter(int64_t flag) { *llvm::bit_cast<bool *>(flag) = true; }

/// Copies `entry` and what it refers to. The rest need not be fit to run.
static FailureOr<OwningOpRef<ModuleOp>>
copyReachable(ModuleOp module, const Entry &entry, IRMapping &copies) {
  SymbolTable symbols(module);
  SetVector<Operation *> reached;
  reached.insert(symbols.lookup(entry.name));
  for (size_t index = 0; index < reached.size(); ++index) {
    WalkResult result = reached[index]->walk([&](Operation *op) -> WalkResult {
      if (!op->isRegistered())
        return emitError(op->getLoc())
               << "cannot run '" << op->getName()
               << "', an unknown op; give the ranges as 'minmax.stats' or "
                  "through stats-file instead";
      op->getAttrDictionary().walk([&](SymbolRefAttr reference) {
        if (Operation *symbol = symbols.lookup(reference.getRootReference()))
          reached.insert(symbol);
      });
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return failure();
  }
  OwningOpRef<ModuleOp> copy = ModuleOp::create(module.getLoc());
  for (Operation *op : reached)
    copy->push_back(op->clone(copies));
  return copy;
}

/// The indices into `keys.tensors` of the copied tensors that can carry stats.
static Shape collectTensors(const ModelKeys &keys, const IRMapping &copies) {
  Shape indices;
  for (auto [index, entry] : llvm::enumerate(keys.tensors)) {
    Value tensor = entry.second;
    if (copies.contains(tensor) &&
        isa<Float32Type, Float16Type, BFloat16Type>(
            typeOf(tensor).getElementType()) &&
        !tensor.getDefiningOp<tensor::EmptyOp>() && !isConstant(tensor))
      indices.push_back(static_cast<int64_t>(index));
  }
  return indices;
}

static Value createAddress(ImplicitLocOpBuilder &b, void *pointer) {
  return arith::ConstantIntOp::create(b, reinterpret_cast<int64_t>(pointer),
                                      64);
}

/// Starts each copied region with a call to `enter`.
static void insertFlags(ModuleOp copy, const ModelKeys &keys,
                        const IRMapping &copies, Measurements &measured) {
  ImplicitLocOpBuilder b(copy.getLoc(), copy.getContext());
  func::FuncOp callee = declareCallback(copy, kEnterName, b.getI64Type());
  for (const auto &[key, region] : keys.regions) {
    if (Block *block = copies.lookupOrNull(&region->front())) {
      b.setInsertionPointToStart(block);
      func::CallOp::create(b, callee, createAddress(b, &measured.regions[key]));
    }
  }
}

namespace {
struct Probe {
  RangeObserver observer;
  /// Indices into `ModelKeys::tensors`.
  Shape tensors;
};
} // namespace

/// Replaces each pin with a call to `observe`.
static void insertProbes(ModuleOp module, std::deque<Probe> &probes) {
  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  auto unranked = mlir::UnrankedMemRefType::get(b.getF32Type(), 0);
  func::FuncOp callee =
      declareCallback(module, kObserveName, {b.getI64Type(), unranked});
  DenseMap<PinOp, int64_t> channels;
  for (auto [layer, pin] : findOutlierCandidates(module))
    channels[pin] = shapeOf(layer.getWeight()).back();
  module.walk([&](PinOp pin) {
    if (isF32Tensor(pin)) {
      b.setInsertionPoint(pin);
      Probe &probe = probes.emplace_back();
      probe.tensors = Shape(pin.getProbes().value_or(ArrayRef<int64_t>()));
      probe.observer.channelMagnitudes.resize(channels.lookup(pin));
      Value observer = createAddress(b, &probe.observer);
      Value buffer = bufferization::ToBufferOp::create(
          b, MemRefType::get(shapeOf(pin), b.getF32Type()), pin.getInput(),
          /*read_only=*/true);
      func::CallOp::create(
          b, callee,
          ValueRange{observer, memref::CastOp::create(b, unranked, buffer)});
    }
    pin.replaceAllUsesWith(pin.getInput());
    pin.erase();
  });
}

static LogicalResult runProbes(ModuleOp module, const Entry &entry,
                               const Samples &samples,
                               const CpuOptions &options) {
  FailureOr<Model> model =
      Model::compile(module, entry, options,
                     {{{kObserveName, reinterpret_cast<void *>(observe)},
                       {kEnterName, reinterpret_cast<void *>(enter)}},
                      {}});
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

FailureOr<Measurements> calibrate(ModuleOp module, const Entry &entry,
                                  const Samples &samples,
                                  const CpuOptions &options) {
  module.getContext()
      ->loadDialect<MinMaxDialect, arith::ArithDialect, func::FuncDialect,
                    bufferization::BufferizationDialect,
                    memref::MemRefDialect>();
  IRMapping copies;
  FailureOr<OwningOpRef<ModuleOp>> owner = copyReachable(module, entry, copies);
  if (failed(owner))
    return failure();
  ModuleOp copy = owner->get();
  ModelKeys keys(module);
  Shape watched = collectTensors(keys, copies);
  if (watched.empty())
    return emitError(entry.loc) << "expected a float model, but found no f32, "
                                   "f16 or bf16 tensor to measure";
  for (int64_t index : watched)
    pinValue(copies.lookup(keys.tensors[index].second))
        .setProbes(ArrayRef(index));
  Measurements measured;
  measured.model = fingerprint(module);
  insertFlags(copy, keys, copies, measured);

  PassManager pm(module.getContext());
  buildRaisePipeline(pm);
  if (failed(pm.run(copy)))
    return failure();
  std::deque<Probe> probes;
  insertProbes(copy, probes);
  if (failed(runProbes(copy, entry, samples, options)))
    return failure();
  for (const Probe &probe : probes)
    for (int64_t index : probe.tensors)
      measured.record(keys.tensors[index].first, probe.observer);
  return measured;
}

} // namespace mlir::minmax
