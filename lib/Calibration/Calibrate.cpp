// A copy of the model is pinned everywhere, raised and simplified. The pins
// that survive are the tensors that quantization will ask about; each becomes a
// call back into this file, as does the start of each branch.

#include "minmax/Calibration/Calibrate.h"

#include "Probes.h"
#include "SampleChecks.h"
#include "SensitivityProbes.h"

#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Import/ModelKeys.h"
#include "minmax/Interpreter/Evaluator.h"
#include "llvm/ADT/ScopeExit.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::minmax {

static constexpr llvm::StringLiteral kObserveName = "minmax_observe";
static constexpr llvm::StringLiteral kChannelsName = "minmax_observe_channels";
static constexpr llvm::StringLiteral kEnterName = "minmax_enter";

namespace {
/// What one thread has seen. Joining these commutes, so the result does not
/// depend on which thread ran which batch.
struct Observations {
  std::vector<TensorObserver> probes;
  std::vector<SampleRanges> bySample;
  /// Whether each region ran.
  llvm::BitVector regions;
  /// The batch under way holds `size` samples, of which the last may be copies.
  int64_t firstSample = 0, size = 1, real = 1;

  void merge(const Observations &other) {
    for (auto [own, theirs] : llvm::zip_equal(probes, other.probes))
      own.merge(theirs);
    for (auto [own, theirs] : llvm::zip_equal(bySample, other.bySample))
      own.merge(theirs);
    regions |= other.regions;
  }

  /// Whether equal runs of `tensor` can be taken for the samples.
  bool divides(const Probed &tensor) const { return tensor.rows % size == 0; }
  /// Copies would weigh too much in a histogram or a mean. They are known to
  /// be copies only if they do repeat the last real run.
  ArrayRef<float> dropCopies(const Probed &tensor) const {
    size_t length = tensor.size() / size;
    ArrayRef<float> tail = tensor.drop_front(length * (real - 1));
    return divides(tensor) && tail.drop_front(length) == tail.drop_back(length)
               ? tensor.take_front(length * real)
               : tensor.take_front(tensor.size());
  }
};
} // namespace

/// Null in the runs with noise.
static thread_local Observations *current = nullptr;

static void observe(int64_t probe, int64_t rank, void *descriptor) {
  if (!current)
    return;
  Probed tensor(rank, descriptor);
  TensorObserver &observer = current->probes[probe];
  int64_t runs = current->divides(tensor) ? current->size : 1;
  size_t length = tensor.size() / runs;
  for (int64_t run = 0; run < runs; ++run) {
    RangeObserver own;
    own.observe(tensor.slice(run * length, length));
    observer.range = observer.range.join(own.range);
    observer.sawNaN |= own.sawNaN;
    if (runs == current->size && run < current->real)
      current->bySample[probe].observe(current->firstSample + run,
                                       own.range.madeFinite());
  }
  if (observer.histogram)
    observer.histogram->observe(current->dropCopies(tensor));
}

static void observeChannels(int64_t probe, int64_t rank, void *descriptor) {
  Probed tensor(rank, descriptor);
  if (current)
    current->probes[probe].channels.observe(current->dropCopies(tensor));
}

static void enter(int64_t region) {
  if (current)
    current->regions.set(region);
}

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

/// Starts each copied region with a call to `enter`. Returns their keys.
static SmallVector<std::string>
insertFlags(ModuleOp copy, const ModelKeys &keys, const IRMapping &copies) {
  ImplicitLocOpBuilder b(copy.getLoc(), copy.getContext());
  func::FuncOp callee = declareProbe(copy, kEnterName, 1, 0);
  SmallVector<std::string> flagged;
  for (const auto &[key, region] : keys.regions) {
    if (Block *block = copies.lookupOrNull(&region->front())) {
      b.setInsertionPointToStart(block);
      callProbe(b, callee, flagged.size());
      flagged.push_back(key);
    }
  }
  return flagged;
}

namespace {
struct Probe {
  Location loc;
  /// The indices into `ModelKeys::tensors` that it stands for.
  Shape tensors;
  /// The op whose sensitivity it holds, if any.
  Operation *product;
};
} // namespace

/// Replaces each pin with a call to `observe`, and adds its observer.
static std::vector<Probe> insertProbes(ModuleOp module, bool distributions,
                                       std::vector<TensorObserver> &observers) {
  std::vector<Probe> probes;
  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  func::FuncOp onTensor = declareProbe(module, kObserveName, 1, 1),
               onChannels = declareProbe(module, kChannelsName, 1, 1);
  auto call = [&](func::FuncOp callee, Value tensor) {
    b.setInsertionPointAfterValue(tensor);
    callProbe(b, callee, observers.size() - 1, tensor);
  };
  DenseMap<PinOp, Operation *> readers;
  for (auto [layer, pin] : findChannelPins(module))
    readers.try_emplace(pin, layer);

  DenseMap<PinOp, Operation *> products;
  for (auto [op, pin] : findResultPins(module))
    products[pin] = op;
  SmallVector<PinOp> pins;
  module.walk([&](PinOp pin) { pins.push_back(pin); });
  for (PinOp pin : llvm::make_filter_range(pins, isF32Tensor)) {
    probes.push_back({pin.getLoc(),
                      Shape(pin.getProbes().value_or(ArrayRef<int64_t>())),
                      products.lookup(pin)});
    TensorObserver &observer = observers.emplace_back();
    if (distributions)
      observer.histogram.emplace();
    call(onTensor, pin);
    if (Operation *layer = readers.lookup(pin)) {
      observer.channels =
          ChannelObserver::withMoments(countInputChannels(layer));
      call(onChannels, layer->getOperand(0));
    }
  }
  erasePins(module);
  return probes;
}

static LogicalResult runProbes(const Executable &model, const Batches &batches,
                               Observations &all) {
  std::vector<Observations> shares(batches.countWorkers(), all);
  std::deque<Runner> runners;
  while (runners.size() < shares.size())
    runners.emplace_back(model);
  LogicalResult result = batches.forEach(
      "calibrating", [&](size_t worker, int64_t number, const Batch &batch) {
        current = &shares[worker];
        current->firstSample = batches.getFirstSample(number);
        current->real = batches.countSamples(number);
        current->size = std::max(batch.size, current->real);
        llvm::scope_exit done([] { current = nullptr; });
        return runners[worker].call(batch.arguments);
      });
  for (const Observations &share : shares)
    all.merge(share);
  return result;
}

FailureOr<Measurements> calibrate(ModuleOp module, RangeMap ranges,
                                  const Entry &entry, const Samples &samples,
                                  const CalibrateOptions &options) {
  module.getContext()->loadDialect<MinMaxDialect>();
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
  Batches batches(samples, options.threads, module.getContext());
  if (!options.batches.empty())
    batches = batches.take(options.batches);
  if (failed(checkVariety(batches, entry, options.isShard)))
    return failure();
  for (int64_t index : watched)
    pinValue(copies.lookup(keys.tensors[index].second))
        .setProbes(ArrayRef(index));
  Measurements measured;
  measured.model = fingerprint(module);
  measured.samples = batches.countSamples();
  SmallVector<std::string> regions = insertFlags(copy, keys, copies);

  PassManager pm(module.getContext());
  buildRaisePipeline(pm);
  if (failed(pm.run(copy)))
    return failure();
  Observations seen{{}, {}, llvm::BitVector(regions.size())};
  std::vector<Probe> probes =
      insertProbes(copy, options.distributions, seen.probes);
  seen.bySample.resize(probes.size());
  SensitivityProbes products(copy);
  for (auto [index, probe] : llvm::enumerate(probes))
    if (probe.product && options.sensitivityRuns != 0U)
      products.add(probe.product, index);
  FailureOr<Executable> model = Executable::compile(
      copy, entry, options.cpu,
      {{{kObserveName, reinterpret_cast<void *>(observe)},
        {kChannelsName, reinterpret_cast<void *>(observeChannels)},
        {kEnterName, reinterpret_cast<void *>(enter)},
        SensitivityProbes::getCallback()},
       {}});
  if (failed(model) || failed(runProbes(*model, batches, seen)) ||
      failed(products.measure(*model, batches, options.sensitivityRuns,
                              seen.probes)))
    return failure();
  if (entry.type.getNumInputs() != 0)
    checkSamples(batches, entry.loc,
                 llvm::map_to_vector(probes, std::mem_fn(&Probe::loc)),
                 seen.bySample);
  for (auto [index, key] : llvm::enumerate(regions))
    measured.regions[key] = seen.regions[index];
  for (auto [observer, probe] : llvm::zip_equal(seen.probes, probes))
    for (int64_t index : probe.tensors)
      measured.record(keys.tensors[index].first, observer);
  if (failed(measured.apply(module, ranges, options.isShard)))
    return failure();
  attachStats(module, ranges);
  return measured;
}

} // namespace mlir::minmax
