// Half of the samples steer the search: free settings for the whole model
// first, then rounds of remedies for the layers that do most harm for their
// cost, then the removal of what proved needless. The other half only ever says
// whether the goal is met.

#include "minmax/Accuracy/Tune.h"

#include "Order.h"
#include "Phrases.h"
#include "Plan.h"
#include "Remedies.h"
#include "Scorer.h"
#include "Trace.h"

#include "llvm/Support/FormatVariadic.h"

#include <chrono>

namespace mlir::minmax {

using Clock = std::chrono::steady_clock;

/// Enough to tell the SQNR of two plans apart, and to diagnose a layer.
static constexpr size_t kTrialBatches = 128, kTraceBatches = 32;
/// In dB. A smaller gain may be chance.
static constexpr double kLeastGain = 0.25;
/// In dB. Two halves of the same data differ by less.
static constexpr double kDrift = 10;
/// In dB. While one fault drowns the rest, a small gain says little of what a
/// setting will do once that is repaired.
static constexpr double kRuined = 10;
/// A layer with this share of the error is worth a trial of each free remedy.
static constexpr double kDominant = 0.2;
/// The share of the error that one round goes after. More would rest on effects
/// that greater ones have blurred; less takes too many rounds.
static constexpr double kMostPerRound = 0.9, kLeastPerRound = 0.3;
static constexpr int kMostFailedRemovals = 3;

namespace {
struct Trial {
  Plan plan;
  Executable model;
  /// On `Search::few`.
  double sqnr;
  /// Each is measured only if the figure before it gives hope.
  std::optional<Score> chosen, heldOut;
};

class Search {
public:
  Search(const TrialBuilder &trialBuilder, Scorer &scorer, const Batches &all,
         const Goal &goal, raw_ostream &log, Clock::time_point started)
      : trialBuilder(trialBuilder), scorer(scorer), goal(goal), log(log),
        started(started), choosing(all.takeEvery(2)),
        judging(all.size() > 1 ? all.takeEvery(2, 1) : all),
        few(choosing.takeSpread(kTrialBatches)), isSplit(all.size() > 1) {}

  FailureOr<Tuned> run();

private:
  double getSeconds() const {
    return std::chrono::duration<double>(Clock::now() - started).count();
  }
  bool hasTime() const { return getSeconds() < goal.timeBudget; }
  bool meets(const std::optional<Score> &score) const;
  bool isDone() const { return meets(best->chosen) && meets(best->heldOut); }
  std::string describe(const Score &score) const;
  Rule makeRule(StringRef settings) const {
    return {trialBuilder.getStudy().entry.loc, "", "", settings.str()};
  }

  FailureOr<Trial> attempt(Plan plan);
  LogicalResult assess(Trial &trial, const Batches &batches,
                       std::optional<Score> &score);
  LogicalResult adopt(Trial trial, const Twine &what);
  void note(const Twine &what, const Trial &trial, StringRef verdict);
  /// Whether `step` was adopted.
  FailureOr<bool> tryStep(const Step &step, double leastGain);

  LogicalResult tryFreeSettings();
  FailureOr<bool> tryFreeRemedies(const Findings &findings);
  double estimateExcess() const;
  FailureOr<bool> payForRemedies(const Findings &findings);
  /// If the held-out samples fare much worse, they must be saturating fixed
  /// ranges. The others cannot show where, so all ranges become dynamic.
  LogicalResult allowForDrift();
  LogicalResult prune();
  /// Reports the shortfall. Fails only if it cannot be measured.
  LogicalResult giveUp(const Twine &reason, StringRef outcome);

  const TrialBuilder &trialBuilder;
  Scorer &scorer;
  const Goal &goal;
  raw_ostream &log;
  Clock::time_point started;
  Batches choosing, judging, few;
  bool isSplit;
  std::optional<Trial> best;
  llvm::StringSet<> tried;
  /// The SQNR after the free settings last had their turn.
  std::optional<double> settingsTriedAt;
};
} // namespace

//===----------------------------------------------------------------------===//
// Trials
//===----------------------------------------------------------------------===//

bool Search::meets(const std::optional<Score> &score) const {
  return score && score->getSqnr() >= goal.minSqnr.value_or(-HUGE_VAL) &&
         (!goal.maxDrop || score->getDrop() <= *goal.maxDrop);
}

std::string Search::describe(const Score &score) const {
  if (score.isBound)
    return llvm::formatv("a drop of at most {0:f2} points", score.getDrop());
  std::string text = formatDecibels(score.getSqnr());
  if (score.labelled > 0)
    text += llvm::formatv(", a drop of {0:f2} points", score.getDrop());
  return text;
}

void Search::note(const Twine &what, const Trial &trial, StringRef verdict) {
  log << llvm::formatv("[{0,5:f1} s] {1}: {2}", getSeconds(), what.str(),
                       trial.chosen ? describe(*trial.chosen)
                                    : formatDecibels(trial.sqnr));
  if (trial.heldOut && isSplit)
    log << "; held out " << describe(*trial.heldOut);
  log << verdict << "\n";
  log.flush();
}

FailureOr<Trial> Search::attempt(Plan plan) {
  FailureOr<TrialBuilder::Built> built =
      trialBuilder.buildQuantized(listRules(plan));
  if (failed(built))
    return failure();
  FailureOr<Score> score = scorer.score(built->model, few, "trying");
  if (failed(score))
    return failure();
  Trial trial{
      std::move(plan), std::move(built->model), score->getSqnr(), {}, {}};
  if (few.size() == choosing.size())
    trial.chosen = *score;
  return trial;
}

LogicalResult Search::assess(Trial &trial, const Batches &batches,
                             std::optional<Score> &score) {
  if (!score)
    score = std::optional<Score>(
        goal.minSqnr ? scorer.score(trial.model, batches, "scoring")
                     : scorer.boundDrop(trial.model, batches, *goal.maxDrop));
  return success(score.has_value());
}

LogicalResult Search::adopt(Trial trial, const Twine &what) {
  if (failed(assess(trial, choosing, trial.chosen)) ||
      (meets(trial.chosen) && failed(assess(trial, judging, trial.heldOut))))
    return failure();
  note(what, trial, "");
  best = std::move(trial);
  return success();
}

FailureOr<bool> Search::tryStep(const Step &step, double leastGain) {
  if (isDone() || !hasTime() || !tried.insert(spell(step)).second)
    return false;
  Plan plan = best->plan;
  plan.push_back(step);
  if (!trialBuilder.allows(listRules(plan)))
    return false;
  FailureOr<Trial> trial = attempt(std::move(plan));
  if (failed(trial))
    return failure();
  if (trial->sqnr < best->sqnr + leastGain) {
    note(summarize(step), *trial, "; left out");
    return false;
  }
  if (failed(adopt(std::move(*trial), summarize(step))))
    return failure();
  return true;
}

//===----------------------------------------------------------------------===//
// The stages
//===----------------------------------------------------------------------===//

LogicalResult Search::tryFreeSettings() {
  if (settingsTriedAt && best->sqnr < *settingsTriedAt + kRuined)
    return success();
  double least = std::min(kRuined, goal.minSqnr.value_or(kRuined));
  for (StringRef settings :
       {" range-method=mse", " smooth-alpha=0.5", " bias-correction=true",
        " equalize=true", " range-method=percentile"}) {
    Step step{{makeRule(settings)}};
    if (llvm::none_of(best->plan, [&](const Step &kept) {
          return spell(kept) == spell(step);
        }))
      tried.erase(spell(step));
    if (failed(tryStep(step, std::max(kLeastGain, least - best->sqnr))))
      return failure();
  }
  if (!settingsTriedAt && !isDone() &&
      !trialBuilder.allows(makeRule(" range-method=mse")))
    log << "note: range methods cost no time, but need "
           "`minmax calibrate --distributions`\n";
  settingsTriedAt = best->sqnr;
  return success();
}

FailureOr<bool> Search::tryFreeRemedies(const Findings &findings) {
  // One bad sample stretches many ranges, so those sure to help go together.
  Step sure;
  for (size_t index = 0; index < findings.layers.size(); ++index)
    for (const Remedy &remedy : diagnose(findings, index).remedies)
      if (remedy.cost == 0 && remedy.relief > 0)
        llvm::append_range(sure.rules, remedy.getRules(findings));
  if (!sure.rules.empty())
    if (FailureOr<bool> isKept = tryStep(sure, kLeastGain); isKept != false)
      return isKept;

  bool hasChanged = false;
  for (size_t index : findings.rank()) {
    if (findings.layers[index].share <= kDominant)
      break;
    for (const Remedy &remedy : diagnose(findings, index).remedies) {
      if (remedy.cost > 0)
        break;
      FailureOr<bool> isKept = tryStep({remedy.getRules(findings)}, kLeastGain);
      if (failed(isKept))
        return failure();
      if (*isKept) {
        hasChanged = true;
        break;
      }
    }
  }
  return hasChanged;
}

/// The share of the noise that must still go.
double Search::estimateExcess() const {
  const Score &score = best->heldOut ? *best->heldOut : *best->chosen;
  double kept = 1;
  if (goal.minSqnr)
    kept = std::pow(10, (score.getSqnr() - *goal.minSqnr) / 10);
  // Small drops grow about as the noise does.
  if (goal.maxDrop && score.getDrop() > *goal.maxDrop)
    kept = std::min(kept, *goal.maxDrop / score.getDrop());
  return std::clamp(1 - kept, kLeastPerRound, kMostPerRound);
}

FailureOr<bool> Search::payForRemedies(const Findings &findings) {
  Plan added = selectRemedies(findings, estimateExcess(), tried),
       plan = best->plan;
  if (added.empty())
    return false;
  for (const Step &step : added) {
    tried.insert(spell(step));
    plan.push_back(step);
  }
  FailureOr<Trial> trial = attempt(std::move(plan));
  if (failed(trial) || failed(adopt(std::move(*trial), summarize(added))))
    return failure();
  return true;
}

LogicalResult Search::allowForDrift() {
  if (isDone() || !best->heldOut ||
      best->heldOut->getSqnr() > best->sqnr - kDrift)
    return success();
  return tryStep({{makeRule(kDynamicSettings.str() + " range-method=minmax")}},
                 -kDrift);
}

LogicalResult Search::prune() {
  // Tighten the goal on the search samples by the held-out shortfall.
  double floor = best->sqnr - kLeastGain;
  if (!goal.maxDrop)
    floor = best->sqnr + *goal.minSqnr -
            std::min(best->chosen->getSqnr(), best->heldOut->getSqnr());
  std::vector<size_t> order = orderBy(best->plan, std::mem_fn(&Step::getPrice));
  std::reverse(order.begin(), order.end());

  std::optional<Trial> leaner;
  auto toNoise = [](double sqnr) { return std::pow(10, -sqnr / 10); };
  size_t next = 0, most = order.size();
  for (int failures = 0; hasTime() && failures < kMostFailedRemovals;) {
    // As many at once as the estimates allow. They are rough, so one alone gets
    // the benefit of the doubt.
    const Trial &now = leaner ? *leaner : *best;
    double room = toNoise(floor) - toNoise(now.sqnr);
    Plan plan = now.plan, removed;
    size_t end = next;
    for (; end < order.size() && removed.size() < most; ++end) {
      Step &step = plan[order[end]];
      if (step.cost > 0 && step.gain <= (removed.empty() ? 4 : 1) * room) {
        room -= step.gain;
        removed.push_back(std::exchange(step, {}));
      } else if (removed.empty()) {
        next = end + 1;
      }
    }
    if (removed.empty())
      break;
    FailureOr<Trial> trial = attempt(std::move(plan));
    if (failed(trial))
      return failure();
    bool holds = trial->sqnr >= floor;
    note("without " + summarize(removed), *trial,
         holds ? "" : "; too little margin, put back");
    if (holds) {
      leaner = std::move(*trial);
    } else if (removed.size() > 1) {
      most = removed.size() / 2;
    } else {
      ++next;
      ++failures;
    }
  }
  if (!leaner)
    return success();
  Trial reached = std::move(*best);
  if (failed(adopt(std::move(*leaner), "the leaner recipe")))
    return failure();
  if (!isDone()) {
    log << "that misses the goal, so the earlier recipe stands\n";
    best = std::move(reached);
  }
  return success();
}

LogicalResult Search::giveUp(const Twine &reason, StringRef outcome) {
  if (failed(assess(*best, judging, best->heldOut)))
    return failure();
  InFlightDiagnostic error = emitError(
      UnknownLoc::get(trialBuilder.getStudy().entry.loc.getContext()));
  error << "cannot reach the goal " << reason << "; the search got as far as "
        << describe(*best->heldOut) << " on the held-out samples, and "
        << describe(*best->chosen) << " on the others" << outcome;
  return success();
}

FailureOr<Tuned> Search::run() {
  FailureOr<Trial> start = attempt({});
  if (failed(start) || failed(adopt(std::move(*start), "as given")))
    return failure();
  Silence repeated(trialBuilder.getStudy().entry.loc.getContext());
  while (true) {
    if (failed(tryFreeSettings()) || failed(allowForDrift()))
      return failure();
    if (isDone())
      break;
    if (!hasTime()) {
      if (failed(giveUp("within the time budget of " +
                            formatNumber(goal.timeBudget) + " s",
                        "; that recipe is saved")))
        return failure();
      return Tuned{trialBuilder.listAllRules(listRules(best->plan)), false};
    }
    FailureOr<Findings> findings = trace(trialBuilder, listRules(best->plan),
                                         choosing.takeSpread(kTraceBatches),
                                         /*showsProgress=*/true);
    if (failed(findings))
      return failure();
    FailureOr<bool> hasChanged = tryFreeRemedies(*findings);
    if (succeeded(hasChanged) && !*hasChanged)
      hasChanged = hasTime() ? payForRemedies(*findings) : true;
    if (failed(hasChanged))
      return failure();
    if (!*hasChanged) {
      (void)giveUp("short of a float model", "");
      return failure();
    }
  }
  if (failed(prune()))
    return failure();

  std::vector<Rule> rules = trialBuilder.listAllRules(listRules(best->plan));
  log << "compiled " << trialBuilder.getCache().objects.size()
      << " kernels, and reused them " << trialBuilder.getCache().reuses
      << " times\n";
  log << "reached the goal with " << rules.size()
      << (rules.size() == 1 ? " rule: " : " rules: ")
      << describe(*best->heldOut) << " on " << best->heldOut->samples
      << (isSplit ? " held-out" : "") << " samples\n";
  return Tuned{rules};
}

FailureOr<Tuned> tune(const Study &study, const Goal &goal, raw_ostream &log) {
  Clock::time_point started = Clock::now();
  FailureOr<TrialBuilder> trialBuilder = TrialBuilder::open(study);
  if (failed(trialBuilder))
    return failure();
  FailureOr<TrialBuilder::Built> inFloat = trialBuilder->buildFloat();
  if (failed(inFloat))
    return failure();
  Batches all(study.samples, study.threads, study.entry.loc.getContext());
  if (all.size() == 1)
    emitWarning(study.entry.loc)
        << "the samples fill only one batch, so none can be held out";
  FailureOr<Scorer> scorer =
      Scorer::create(study, inFloat->model, all, kResultMemory);
  if (failed(scorer))
    return failure();
  return Search(*trialBuilder, *scorer, all, goal, log, started).run();
}

} // namespace mlir::minmax
