#include "minmax/Accuracy/QuantizeModel.h"

#include "Phrases.h"
#include "Scorer.h"
#include "TrialBuilder.h"
#include "minmax/Calibration/Calibrate.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Shapes.h"
#include "minmax/Import/ModuleStats.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

static constexpr size_t kHeldOutEvery = 4;

//===----------------------------------------------------------------------===//
// Repairs
//===----------------------------------------------------------------------===//

static Scheme getCommonScheme(ArrayRef<Rule> rules) {
  Scheme scheme;
  for (const Rule &rule : rules)
    if (rule.name.empty() && rule.kind.empty())
      llvm::consumeError(scheme.apply(rule.settings));
  return scheme;
}

/// Settings to try in turn, each slower than the last. None overrides the user.
static std::vector<std::string> listRepairs(const TrialBuilder &trialBuilder,
                                            double shortfall) {
  const QuantizeConfig &options = trialBuilder.getStudy().config;
  Scheme scheme = getCommonScheme(trialBuilder.listAllRules({}));
  std::vector<std::string> repairs;
  if (scheme.isPlain || scheme.fixesRounding() || options.isIntegerOnly() ||
      options.quantizedIo)
    return repairs;
  for (double margin : {5, 10, 18, 30})
    if (!scheme.gives({"sqnr-goal"}))
      repairs.push_back(
          " sqnr-goal=" +
          formatNumber(std::min(
              std::ceil(kDefaultSqnrGoal + shortfall + margin), 100.0)));
  repairs.erase(llvm::unique(repairs), repairs.end());
  // For values beyond the ranges that calibration saw.
  repairs.push_back(kDynamicSettings.str());
  repairs.push_back((kDynamicSettings + kWideSetting).str());
  return repairs;
}

static bool meetsDrop(const Score &score, const QuantizeRequest &request) {
  return !request.maxDrop || score.getDrop() <= *request.maxDrop;
}

static bool meetsGoal(const Score &score, const QuantizeRequest &request) {
  return score.getVerdict().getSqnr() >= request.minSqnr &&
         meetsDrop(score, request);
}

static LogicalResult reportShortfall(const Score &best,
                                     const QuantizeRequest &request,
                                     Location loc) {
  InFlightDiagnostic error = emitError(loc)
                             << "cannot reach the goal: the best model has "
                             << formatVerdict(best.getVerdict());
  if (request.maxDrop)
    error << llvm::formatv(", and loses {0:f2} points of accuracy",
                           best.getDrop());
  error << ", on " << best.samples << " held-out samples. To accept that, pass";
  if (double sqnr = best.getVerdict().getSqnr(); sqnr < request.minSqnr)
    error << llvm::formatv(" --min-sqnr={0:f1}", std::floor(sqnr * 10) / 10);
  if (!meetsDrop(best, request))
    error << llvm::formatv(" --max-drop={0:f2}",
                           std::ceil(best.getDrop() * 100) / 100);
  return error << "; `minmax compare` shows which layers are the cause";
}

/// Fills in all of `outcome` but its module and report.
static LogicalResult measureAndRepair(const Study &study,
                                      const QuantizeRequest &request,
                                      const Batches &all,
                                      const Batches &heldOut,
                                      QuantizeOutcome &outcome) {
  FailureOr<TrialBuilder> trialBuilder = TrialBuilder::open(study);
  if (failed(trialBuilder))
    return failure();
  // Only the model that is written, or the one that fails, gets warnings.
  auto buildQuietly = [&](ArrayRef<Rule> added) {
    Silence trial(study.entry.loc.getContext());
    return trialBuilder->buildQuantized(added);
  };
  FailureOr<TrialBuilder::Built> built = failure();
  FailureOr<TrialBuilder::Built> inFloat =
      trialBuilder->buildFloat([&] { built = buildQuietly({}); });
  if (failed(inFloat) || failed(built))
    return failure();
  FailureOr<Scorer> scorer =
      Scorer::create(study, inFloat->model, all, kResultMemory);
  if (failed(scorer))
    return failure();
  FailureOr<Score> score = scorer->score(built->model, heldOut, "measuring");
  if (failed(score))
    return failure();
  Score best = outcome.first = *score;

  std::vector<Rule> added;

  // The steps are the same for any goal, so that a goal which one of them met
  // is met again.
  for (const std::string &repair :
       listRepairs(*trialBuilder,
                   std::max(kSoundSqnr - best.getVerdict().getSqnr(), 0.0))) {
    if (meetsGoal(*score, request))
      break;
    added = {{study.entry.loc, "", "", outcome.repair = repair}};
    if (!trialBuilder->allows(added))
      continue;
    built = buildQuietly(added);
    if (failed(built))
      return failure();
    score = scorer->score(built->model, heldOut, "repairing");
    if (failed(score))
      return failure();
    if (score->getVerdict().noiseShare < best.getVerdict().noiseShare)
      best = *score;
  }
  if (!meetsGoal(*score, request)) {
    (void)trialBuilder->prepare(*trialBuilder->copyFloat(), {});
    return reportShortfall(best, request, study.entry.loc);
  }
  outcome.score = *score;
  outcome.products = built->products;
  outcome.rules = trialBuilder->listAllRules(added);
  FailureOr<Batch> batch = study.samples.read(0);
  return failure(failed(batch) ||
                 failed(measureCosts(*inFloat, *batch, outcome.inFloat)) ||
                 failed(measureCosts(*built, *batch, outcome.quantized)));
}

//===----------------------------------------------------------------------===//
// The whole job
//===----------------------------------------------------------------------===//

static FailureOr<bool> needsHistograms(const QuantizeConfig &options,
                                       MLIRContext *context) {
  std::string settings = options.getSettings();
  FailureOr<std::vector<Rule>> rules =
      options.recipe.empty() ? std::vector<Rule>()
                             : readRecipe(options.recipe, context);
  if (failed(rules))
    return failure();
  for (const Rule &rule : *rules)
    settings += rule.settings;
  return settings.contains("range-method");
}

/// Returns the batches that it left out.
static FailureOr<Batches> calibrateOnMost(const Study &study,
                                          const Batches &all, RangeMap ranges) {
  if (all.size() < 2)
    return emitError(study.entry.loc)
           << "expected samples for two calls or more, so that some can be "
              "held out to measure the result; "
              "`minmax calibrate` and `minmax-opt` quantize without that check";
  Batches heldOut =
      all.takeEvery(kHeldOutEvery, std::min(kHeldOutEvery, all.size()) - 1);
  FailureOr<bool> histograms =
      needsHistograms(study.config, study.entry.loc.getContext());
  if (failed(histograms))
    return failure();
  CalibrateOptions options{study.cpu, study.threads, *histograms};
  std::ranges::set_difference(all.getNumbers(), heldOut.getNumbers(),
                              std::back_inserter(options.batches));
  if (failed(calibrate(study.module, std::move(ranges), study.entry,
                       study.samples, options)))
    return failure();
  return heldOut;
}

FailureOr<QuantizeOutcome> quantizeModel(Study study, RangeMap ranges,
                                         const QuantizeRequest &request) {
  MLIRContext *context = study.entry.loc.getContext();
  if (containsOp(study.module, hasQuantizedType))
    return emitError(study.entry.loc)
           << "expected a float model, but this one is quantized";
  if (request.maxDrop && !study.labels)
    return emitError(study.entry.loc) << "expected labels, to measure a drop";
  Batches all(study.samples, study.threads, context);
  FailureOr<Batches> heldOut = calibrateOnMost(study, all, std::move(ranges));
  if (failed(heldOut))
    return failure();

  QuantizeOutcome outcome;
  outcome.module = study.module.clone();
  if (failed(measureAndRepair(study, request, all, *heldOut, outcome)))
    return failure();
  study.config.settings += outcome.repair;
  if (request.wantsReport) {
    Silence repeated(context);
    OwningOpRef<ModuleOp> copy = study.module = outcome.module->clone();
    study.floatTolerance = HUGE_VAL;
    outcome.report = compare(study, heldOut->getNumbers());
    if (!outcome.report)
      return failure();
  }
  PassManager pm(context);
  buildQuantizePipeline(pm, study.config);
  if (failed(pm.run(*outcome.module)))
    return failure();
  return outcome;
}

void QuantizeOutcome::print(raw_ostream &os) const {
  auto line = [&](StringRef label, const auto &figure) {
    os << llvm::formatv("{0,-18}{1}\n", label, figure);
  };
  ResultFidelity::Verdict verdict = score.getVerdict();
  line("SQNR", llvm::formatv(
                   "{0} on {1} held-out samples{2}",
                   formatDecibels(score.getSqnr()), score.samples,
                   verdict.view.empty() ? "" : "; " + formatVerdict(verdict)));
  for (const auto &[label, figure] : listBesideFloat(score, quantized, inFloat))
    line(label, figure);
  std::string others;
  for (auto [count, kind] : {std::pair(products.dynamic, "with dynamic ranges"),
                             {products.wide, "in 16 bits"},
                             {products.inFloat, "in float"}})
    if (count.ops > 0)
      others += llvm::formatv("{0} {1} {2}", others.empty() ? "; layers:" : ",",
                              count.ops, kind);
  line("integer products", formatShare(products.getIntegerShare()) + others);
  line("repaired", repair.empty() ? "nothing; the default holds"
                                  : "with" + repair + ", from " +
                                        formatVerdict(first.getVerdict()));
}

} // namespace mlir::minmax
