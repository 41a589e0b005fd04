// From a float model and samples to a quantized one that is known to hold.

#ifndef MINMAX_ACCURACY_QUANTIZEMODEL_H
#define MINMAX_ACCURACY_QUANTIZEMODEL_H

#include "minmax/Accuracy/Compare.h"
#include "minmax/Import/ModuleStats.h"
#include "minmax/Import/Recipe.h"

namespace mlir::minmax {

struct QuantizeRequest {
  double minSqnr = kSoundSqnr;
  /// In points of top-1 accuracy. It needs labels.
  std::optional<double> maxDrop = {};
  /// Whether to compare the layers too.
  bool wantsReport = false;
};

struct QuantizeOutcome {
  OwningOpRef<ModuleOp> module;
  /// On the samples that set no range: before any repair, and in the end.
  Score first, score;
  Comparison::Costs inFloat, quantized;
  ProductCounts products;
  /// The settings that the repair added, if any, and the recipe with them.
  std::string repair;
  std::vector<Rule> rules;
  std::optional<Comparison> report;

  void print(raw_ostream &os) const;
};

/// Calibrates on three quarters of the samples, measures on the rest, and gives
/// layers more exact schemes until the goal is met. It is an error if that
/// fails. `ranges` are the stats that were taken from the study's module.
FailureOr<QuantizeOutcome> quantizeModel(Study study, RangeMap ranges,
                                         const QuantizeRequest &request);

} // namespace mlir::minmax

#endif // MINMAX_ACCURACY_QUANTIZEMODEL_H
