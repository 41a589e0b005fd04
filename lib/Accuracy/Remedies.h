// Why a layer loses accuracy, and which settings would win it back.

#ifndef MINMAX_LIB_ACCURACY_REMEDIES_H
#define MINMAX_LIB_ACCURACY_REMEDIES_H

#include "minmax/Accuracy/Findings.h"
#include "minmax/Numerics/Cost.h"

namespace mlir::minmax {

struct Remedy {
  /// For these layers. The rounding of an output is up to those that read it.
  SmallVector<size_t> layers;
  /// As in a rule.
  std::string settings;
  /// An estimate of what it adds, in int8 multiply-adds; 0 if it is free.
  double cost = 0;
  /// The share of the layer's error that it should remove; 0 if only a trial
  /// can tell.
  double relief = 0;

  std::vector<Rule> getRules(const Findings &findings) const;
};

struct Diagnosis {
  /// A sentence.
  std::string cause;
  /// The free ones first, then the cheapest for their relief.
  std::vector<Remedy> remedies;
};

/// The layer that widens the spread of the channels most, if that is much. The
/// harm may show only in the layers after it. Null if there is none.
const LayerFindings *findOutlierSource(const Findings &findings);

/// Empty for a layer that does no harm.
Diagnosis diagnose(const Findings &findings, size_t layer);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_REMEDIES_H
