// A copy of the model is pinned everywhere, raised and simplified. The pins
// that survive are the tensors that quantization will ask about; each becomes a
// call back into this file, as does the start of each branch.

#include "minmax/Analysis/Calibrate.h"

#include "minmax/Dialect/Distributions.h"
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
#include "llvm/Support/ThreadPool.h"

#include <atomic>
#include <mutex>

namespace mlir::minmax {

static constexpr llvm::StringLiteral kObserveName = "minmax_observe";
static constexpr llvm::StringLiteral kChannelsName = "minmax_observe_channels";
static constexpr llvm::StringLiteral kEnterName = "minmax_enter";

namespace {
/// What one thread has seen. Joining these commutes, so the result does not
/// depend on which thread ran which batch.
struct Observations {
  std::vector<TensorObserver> probes;
  /// Whether each region ran.
  llvm::BitVector regions;

  void merge(const Observations &other) {
    for (auto [own, theirs] : llvm::zip_equal(probes, other.probes))
      own.merge(theirs);
    regions |= other.regions;
  }
};
} // namespace

static thread_local Observations *current = nullptr;

static ArrayRef<float> getValues(int64_t rank, void *descriptor) {
  DynamicMemRefType<float> tensor(
      ::UnrankedMemRefType<float>{rank, descriptor});
  return {tensor.data + tensor.offset,
          static_cast<size_t>(
              countElements({tensor.sizes, static_cast<size_t>(rank)}))};
}

/// These take the index of a probe, then an unranked memref.
static void observe(int64_t probe, int64_t rank, void *descriptor) {
  TensorObserver &observer = current->probes[probe];
  observer.observe(getValues(rank, descriptor));
  if (observer.histogram)
    observer.histogram->observe(getValues(rank, descriptor));
}

static void observeChannels(int64_t probe, int64_t rank, void *descriptor) {
  current->probes[probe].channels.observe(getValues(rank, descriptor));
}

static void enter(int64_t region) { current->regions.set(region); }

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

static Value createIndex(ImplicitLocOpBuilder &b, size_t index) {
  return arith::ConstantIntOp::create(b, static_cast<int64_t>(index), 64);
}

/// Starts each copied region with a call to `enter`. Returns their keys.
static SmallVector<std::string>
insertFlags(ModuleOp copy, const ModelKeys &keys, const IRMapping &copies) {
  ImplicitLocOpBuilder b(copy.getLoc(), copy.getContext());
  func::FuncOp callee = declareCallback(copy, kEnterName, b.getI64Type());
  SmallVector<std::string> flagged;
  for (const auto &[key, region] : keys.regions) {
    if (Block *block = copies.lookupOrNull(&region->front())) {
      b.setInsertionPointToStart(block);
      func::CallOp::create(b, callee, createIndex(b, flagged.size()));
      flagged.push_back(key);
    }
  }
  return flagged;
}

/// Replaces each pin with a call to `observe`, and adds its observer. Returns
/// the indices into `ModelKeys::tensors` that each stands for.
static std::vector<Shape> insertProbes(ModuleOp module, bool distributions,
                                       std::vector<TensorObserver> &observers) {
  std::vector<Shape> tensors;
  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  auto unranked = mlir::UnrankedMemRefType::get(b.getF32Type(), 0);
  func::FuncOp onTensor =
      declareCallback(module, kObserveName, {b.getI64Type(), unranked});
  func::FuncOp onChannels =
      declareCallback(module, kChannelsName, {b.getI64Type(), unranked});
  auto call = [&](func::FuncOp callee, Value tensor) {
    b.setInsertionPointAfterValue(tensor);
    Value observer = createIndex(b, observers.size() - 1);
    Value buffer = bufferization::ToBufferOp::create(
        b, MemRefType::get(shapeOf(tensor), b.getF32Type()), tensor,
        /*read_only=*/true);
    func::CallOp::create(
        b, callee,
        ValueRange{observer, memref::CastOp::create(b, unranked, buffer)});
  };
  DenseMap<PinOp, Operation *> readers;
  for (auto [layer, pin] : findChannelPins(module))
    readers.try_emplace(pin, layer);

  SmallVector<PinOp> pins;
  module.walk([&](PinOp pin) { pins.push_back(pin); });
  for (PinOp pin : llvm::make_filter_range(pins, isF32Tensor)) {
    tensors.emplace_back(pin.getProbes().value_or(ArrayRef<int64_t>()));
    TensorObserver &observer = observers.emplace_back();
    if (distributions)
      observer.histogram.emplace();
    call(onTensor, pin);
    if (Operation *layer = readers.lookup(pin)) {
      ChannelObserver &channels = observer.channels;
      channels.lowest.resize(countInputChannels(layer));
      channels.highest = channels.lowest;
      channels.sums.resize(distributions ? channels.lowest.size() : 0);
      call(onChannels, layer->getOperand(0));
    }
  }
  for (PinOp pin : pins) {
    pin.replaceAllUsesWith(pin.getInput());
    pin.erase();
  }
  return tensors;
}

static LogicalResult runProbes(const Model &model, const Samples &samples,
                               unsigned threads, Observations &all) {
  // A fault in the samples may strike every thread; say it once.
  bool hasReported = false;
  ScopedDiagnosticHandler firstOnly(
      model.getEntry().loc.getContext(),
      [&](Diagnostic &) { return success(std::exchange(hasReported, true)); });
  int64_t batches = samples.countBatches();
  Progress progress("calibrating", batches);
  std::mutex progressLock;
  std::atomic<int64_t> next = 0;
  std::atomic<bool> hasFailed = false;
  auto work = [&](Observations &own) {
    current = &own;
    Runner runner(model);
    for (int64_t number = next++; number < batches && !hasFailed;
         number = next++) {
      FailureOr<Batch> batch = samples.read(number);
      if (failed(batch) || failed(runner.call(batch->arguments)))
        hasFailed = true;
      std::scoped_lock lock(progressLock);
      progress.advance();
    }
  };

  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(threads));
  std::vector<Observations> shares(
      std::min<int64_t>(pool.getMaxConcurrency(), batches), all);
  for (Observations &share : shares)
    pool.async(work, std::ref(share));
  pool.wait();
  for (const Observations &share : shares)
    all.merge(share);
  return failure(hasFailed);
}

FailureOr<Measurements> calibrate(ModuleOp module, const Entry &entry,
                                  const Samples &samples,
                                  const CalibrateOptions &options) {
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
  SmallVector<std::string> regions = insertFlags(copy, keys, copies);

  PassManager pm(module.getContext());
  buildRaisePipeline(pm);
  if (failed(pm.run(copy)))
    return failure();
  Observations seen{{}, llvm::BitVector(regions.size())};
  std::vector<Shape> tensors =
      insertProbes(copy, options.distributions, seen.probes);
  FailureOr<Model> model = Model::compile(
      copy, entry, options.cpu,
      {{{kObserveName, reinterpret_cast<void *>(observe)},
        {kChannelsName, reinterpret_cast<void *>(observeChannels)},
        {kEnterName, reinterpret_cast<void *>(enter)}},
       {}});
  if (failed(model) ||
      failed(runProbes(*model, samples, options.threads, seen)))
    return failure();
  for (auto [index, key] : llvm::enumerate(regions))
    measured.regions[key] = seen.regions[index];
  for (auto [observer, indices] : llvm::zip_equal(seen.probes, tensors))
    for (int64_t index : indices)
      measured.record(keys.tensors[index].first, observer);
  return measured;
}

} // namespace mlir::minmax
