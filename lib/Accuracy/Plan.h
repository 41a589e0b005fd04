// The rules that a search has added so far.

#ifndef MINMAX_LIB_ACCURACY_PLAN_H
#define MINMAX_LIB_ACCURACY_PLAN_H

#include "minmax/Accuracy/Findings.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::minmax {

struct Step {
  std::vector<Rule> rules;
  /// Estimates: the time that it adds, and the noise that it takes away.
  double cost = 0, gain = 0;

  double getPrice() const { return cost > 0 ? cost / gain : 0; }
};

/// In full, to tell steps apart; and in brief, for people.
std::string spell(const Step &step);
std::string summarize(ArrayRef<Step> steps);

using Plan = std::vector<Step>;

/// One rule for all ops, and then one for each op that differs. Later settings
/// replace earlier ones.
std::vector<Rule> listRules(ArrayRef<Step> plan);

/// Enough to take away the share `excess` of the error, if there are so many
/// that are not spelled in `tried`. They leave some layer quantized.
Plan selectRemedies(const Findings &findings, double excess,
                    const llvm::StringSet<> &tried);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_PLAN_H
