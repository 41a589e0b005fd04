// The rules that a search has added so far.

#ifndef MINMAX_LIB_ANALYSIS_PLAN_H
#define MINMAX_LIB_ANALYSIS_PLAN_H

#include "minmax/Import/Recipe.h"

namespace mlir::minmax {

struct Step {
  std::vector<Rule> rules;
  /// Estimates: the time that it adds, and the noise that it takes away.
  double cost = 0, gain = 0;
};

/// In full, to tell steps apart; and in brief, for people.
std::string spell(const Step &step);
std::string summarize(ArrayRef<Step> steps);

using Plan = std::vector<Step>;

/// One rule for all ops, and then one for each op that differs. Later settings
/// replace earlier ones.
std::vector<Rule> listRules(ArrayRef<Step> plan);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ANALYSIS_PLAN_H
