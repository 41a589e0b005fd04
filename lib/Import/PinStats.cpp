#include "NamedRanges.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Inlining.h"
#include "minmax/Dialect/Marks.h"
#include "minmax/Import/Measurements.h"
#include "minmax/Import/ModelKeys.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_PINSTATSPASS
#include "minmax/Passes.h.inc"

static LogicalResult applyOwnFile(const llvm::json::Object &json,
                                  const TextFile &file, ModuleOp module,
                                  RangeMap &ranges) {
  FailureOr<Measurements> measured = Measurements::parse(json, file);
  if (failed(measured))
    return failure();
  // Calibration gives each call its own ranges, but a file of 0.2 does not.
  if (measured->model != fingerprint(module)) {
    attachStats(module, ranges);
    inlineSharedFunctions(module);
    ranges = takeStats(module).value_or(RangeMap());
  }
  if (measured->model != fingerprint(module))
    return file.emitError(file.findKey("model"))
           << "these stats are for another model: its ops, types or weights "
              "differ from this one's";
  return measured->apply(module, ranges);
}

/// The contents tell which tool wrote the file.
static LogicalResult applyFile(StringRef path, ModuleOp module,
                               RangeMap &ranges) {
  FailureOr<TextFile> file = TextFile::open(path, module.getContext());
  if (failed(file))
    return failure();
  module->setAttr(kStatsFileAttrName, file->locate(file->getText()));
  auto apply = [&](const FailureOr<NamedRanges> &named) {
    return failed(named) ? failure()
                         : applyByName(*named, *file, module, ranges);
  };
  if (!file->isJson())
    return apply(parseTable(*file));
  FailureOr<llvm::json::Object> json = file->parseJson();
  if (failed(json))
    return failure();
  return Measurements::isFormatOf(*json)
             ? applyOwnFile(*json, *file, module, ranges)
             : apply(parseOnnxRuntime(*json, *file));
}

/// The join of all that can flow into `carried`, or empty if any is unknown.
static Range joinSources(Value carried,
                         const RegionBranchInverseSuccessorMapping &sources,
                         const RangeMap &ranges) {
  Range all;
  SetVector<Value> reached;
  reached.insert(carried);
  for (size_t index = 0; index < reached.size(); ++index) {
    Value value = reached[index];
    Range range = isConstant(value) ? Range::of(evaluate(value).values)
                                    : Range(ranges.lookup(value));
    if (range.isFinite())
      all = all.join(range);
    else if (!sources.contains(value))
      return {};
    else
      for (OpOperand *source : sources.at(value))
        reached.insert(source->get());
  }
  return all;
}

/// The tensors that a loop carries have no place for an attribute.
static void addCarriedRanges(RegionBranchOpInterface loop, RangeMap &ranges) {
  RegionBranchInverseSuccessorMapping sources;
  loop.getSuccessorInputOperandMapping(sources);
  for (Region &region : loop->getRegions())
    for (Value carried : region.getArguments())
      if (Range range = joinSources(carried, sources, ranges); range.isFinite())
        ranges[carried] = range;
}

namespace {
struct PinStats : impl::PinStatsPassBase<PinStats> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(verifyResources(module)))
      return signalPassFailure();
    FailureOr<RangeMap> ranges = takeStats(module);
    if (failed(ranges) ||
        (!statsFile.empty() && failed(applyFile(statsFile, module, *ranges))))
      return signalPassFailure();

    if (ranges->empty())
      return;
    module.walk<WalkOrder::PreOrder>(
        [&](RegionBranchOpInterface op) { addCarriedRanges(op, *ranges); });
    for (const auto &[value, stats] : *ranges) {
      pinValue(value, stats);
      if (stats.samples > 0)
        module->setAttr(kMeasuredAttrName, UnitAttr::get(&getContext()));
    }
  }
};
} // namespace

} // namespace mlir::minmax
