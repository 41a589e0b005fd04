#include "TrialBuilder.h"

#include "CrossCheck.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Execution/Run.h"
#include "minmax/IO/Progress.h"
#include "minmax/Import/ChooseSchemes.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

namespace mlir::minmax {

static LogicalResult runPasses(ModuleOp module,
                               function_ref<void(PassManager &)> add) {
  PassManager pm(module.getContext());
  add(pm);
  return pm.run(module);
}

FailureOr<TrialBuilder> TrialBuilder::open(const Study &study) {
  const QuantizeConfig &options = study.config;
  if (containsOp(study.module, hasQuantizedType) ||
      !isa<func::FuncOp>(ModuleOp(study.module).lookupSymbol(study.entry.name)))
    return emitError(study.entry.loc)
           << "expected the float model, as `minmax calibrate` writes it, but "
              "this one is quantized or lowered";
  ArrayRef<Type> results = study.entry.type.getResults();
  if (llvm::none_of(results, isFloatTensor))
    return emitError(study.entry.loc)
           << "expected a float result to compare, but the function's type is "
           << study.entry.type;
  for (auto [index, result] : llvm::enumerate(results))
    if (!isFloatTensor(result))
      emitWarning(study.entry.loc)
          << "result " << index << " is not of floats, so it is not compared";
  TrialBuilder trialBuilder(study);
  if (!options.recipe.empty()) {
    auto rules = readRecipe(options.recipe, study.entry.loc.getContext());
    if (failed(rules))
      return failure();
    trialBuilder.given = std::move(*rules);
  }
  if (failed(runPasses(study.module, [&](PassManager &pm) {
        buildImportStage(pm, options);
      })))
    return failure();
  return trialBuilder;
}

std::vector<Rule> TrialBuilder::combine(ArrayRef<Rule> added) const {
  std::vector<Rule> rules = added.take_while(
      [](const Rule &rule) { return rule.name.empty() && rule.kind.empty(); });
  added = added.drop_front(rules.size());
  llvm::append_range(rules, given);
  llvm::append_range(rules, added);
  return rules;
}

std::vector<Rule> TrialBuilder::listAllRules(ArrayRef<Rule> added) const {
  std::vector<Rule> rules;
  if (std::string settings = study.config.getSettings(); !settings.empty())
    rules.push_back({study.entry.loc, "", "", settings});
  llvm::append_range(rules, combine(added));
  return rules;
}

LogicalResult TrialBuilder::applyRules(ModuleOp copy,
                                       ArrayRef<Rule> added) const {
  return chooseSchemes(copy, study.config.getSettings(), combine(added));
}

bool TrialBuilder::allows(ArrayRef<Rule> added) const {
  Silence refusals(study.entry.loc.getContext(), /*dropsErrors=*/true);
  return succeeded(applyRules(*copyFloat(), added));
}

LogicalResult TrialBuilder::prepare(ModuleOp copy, ArrayRef<Rule> added) const {
  if (failed(applyRules(copy, added)))
    return failure();
  return runPasses(copy,
                   [&](PassManager &pm) { buildRangeStage(pm, study.config); });
}

LogicalResult TrialBuilder::assignTypes(ModuleOp copy, bool explains) const {
  return runPasses(copy, [&](PassManager &pm) {
    // The samples are floats, and the codes within are the same.
    buildTypeStage(pm, study.config, explains, /*keepsSignature=*/true);
  });
}

FailureOr<Executable>
TrialBuilder::compile(ModuleOp copy, const Instrumentation &probes) const {
  Progress compiling("compiling");
  return Executable::compile(copy, study.entry, study.cpu, probes, cache.get());
}

static int64_t countConstantBytes(ModuleOp module) {
  DenseSet<std::pair<const char *, size_t>> constants;
  module.walk([&](arith::ConstantOp constant) {
    if (std::optional<ArrayRef<char>> bytes = getConstantBytes(constant))
      constants.insert({bytes->data(), bytes->size()});
  });
  int64_t sum = 0;
  for (auto [data, size] : constants)
    sum += static_cast<int64_t>(size);
  return sum;
}

LogicalResult measureCosts(const TrialBuilder::Built &built, const Batch &batch,
                           Comparison::Costs &costs) {
  constexpr double kMilliseconds = 200, kLeastCalls = 1, kMostCalls = 100;
  Profile unused;
  // The first call warms up, and tells how many more there is time for.
  FailureOr<double> time = measureLatency(built.model, batch, 1, unused);
  if (succeeded(time))
    time = measureLatency(built.model, batch,
                          static_cast<unsigned>(std::clamp(
                              kMilliseconds / *time, kLeastCalls, kMostCalls)),
                          unused);
  costs = {built.bytes, time.value_or(0)};
  return time;
}

static ProductCounts countProducts(ModuleOp module) {
  ProductCounts counts;
  module.walk([&](Operation *op) {
    if (auto loops = dyn_cast<linalg::LinalgOp>(op);
        loops && sumsFloatProducts(loops))
      counts.inFloat.add(static_cast<double>(
          std::max<int64_t>(multiplySizes(loops.getStaticLoopRanges()), 1)));
    if (!isa<ConvOp, LinearOp, MatmulOp>(op))
      return;
    Value input = op->getOperand(0);
    auto round = input.getDefiningOp<RoundOp>();
    auto codes = dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(input));
    unsigned bits = codes ? codes.getStorageTypeIntegralWidth()
                    : round && round.getFormat().isInteger()
                        ? round.getFormat().getIntOrFloatBitWidth()
                        : 0;
    (bits == 0  ? counts.inFloat
     : bits > 8 ? counts.wide
     : round    ? counts.dynamic
                : counts.fixed)
        .add(measureProduct(op).multiplyAdds);
  });
  return counts;
}

FailureOr<TrialBuilder::Built> TrialBuilder::build(ModuleOp copy) const {
  ProductCounts products = countProducts(copy);
  if (failed(runPasses(copy, [](PassManager &pm) {
        pm.addPass(createFoldConstantsPass());
        pm.addPass(createMakeIntegerPass());
      })))
    return failure();
  int64_t bytes = countConstantBytes(copy);
  FailureOr<Executable> model = compile(copy);
  if (failed(model))
    return failure();
  return Built{std::move(*model), bytes, products};
}

FailureOr<TrialBuilder::Built>
TrialBuilder::buildFloat(function_ref<void()> meanwhile) const {
  TemporaryConstants weights(study.entry.loc.getContext());
  FailureOr<Built> built = build(*copyFloat());
  OwningOpRef<ModuleOp> plain = original.get().clone();
  if (failed(built) ||
      failed(crossCheck(study, *plain, built->model, meanwhile)))
    return failure();
  return built;
}

FailureOr<TrialBuilder::Built>
TrialBuilder::buildQuantized(ArrayRef<Rule> added) const {
  TemporaryConstants weights(study.entry.loc.getContext());
  OwningOpRef<ModuleOp> copy = copyFloat();
  if (failed(prepare(*copy, added)) || failed(assignTypes(*copy, false)))
    return failure();
  return build(*copy);
}

} // namespace mlir::minmax
