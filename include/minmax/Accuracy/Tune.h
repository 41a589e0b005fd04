// Searches for the cheapest recipe that is accurate enough.

#ifndef MINMAX_ACCURACY_TUNE_H
#define MINMAX_ACCURACY_TUNE_H

#include "minmax/Accuracy/Study.h"
#include "minmax/Import/Recipe.h"

namespace mlir::minmax {

/// All parts that are set must be met.
struct Goal {
  std::optional<double> minSqnr;
  /// In points of top-1 accuracy. It needs labels.
  std::optional<double> maxDrop;
  /// No trial starts after so many seconds.
  double timeBudget;
};

struct Tuned {
  /// They include the study's own settings and recipe.
  std::vector<Rule> rules;
  /// If not, the time ran out: these are the best so far, and an error says so.
  bool meetsGoal = true;
};

/// Writes a line to `log` for each trial. Fails if only a float model would do.
FailureOr<Tuned> tune(const Study &study, const Goal &goal, raw_ostream &log);

} // namespace mlir::minmax

#endif // MINMAX_ACCURACY_TUNE_H
