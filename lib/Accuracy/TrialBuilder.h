// Quantizes one model again and again, under different rules.

#ifndef MINMAX_LIB_ACCURACY_TRIALBUILDER_H
#define MINMAX_LIB_ACCURACY_TRIALBUILDER_H

#include "minmax/Accuracy/Compare.h"
#include "minmax/Accuracy/Study.h"
#include "minmax/Dialect/Constants.h"
#include "minmax/Execution/Executable.h"
#include "minmax/Execution/KernelCache.h"
#include "minmax/IO/Messages.h"
#include "minmax/Import/Recipe.h"

namespace mlir::minmax {

class TrialBuilder {
public:
  static FailureOr<TrialBuilder> open(const Study &study);

  const Study &getStudy() const { return study; }
  /// The rules of the options' recipe, with those of `added` that select all
  /// ops before them, and the others after.
  std::vector<Rule> combine(ArrayRef<Rule> added) const;
  /// The same, after a rule with the options' settings: a whole recipe.
  std::vector<Rule> listAllRules(ArrayRef<Rule> added) const;

  OwningOpRef<ModuleOp> copyFloat() const {
    return ModuleOp(study.module).clone();
  }

  /// Whether `added` make sense with those, and their stats are there.
  bool allows(ArrayRef<Rule> added) const;

  /// The two halves of quantizing a copy. The first leaves a float model that
  /// computes the same.
  LogicalResult prepare(ModuleOp copy, ArrayRef<Rule> added) const;
  LogicalResult assignTypes(ModuleOp copy, bool explains) const;

  FailureOr<Executable> compile(ModuleOp copy,
                                const Instrumentation &probes = {}) const;

  struct Built {
    Executable model;
    /// Of its constants, before a back end packs them.
    int64_t bytes;
    ProductCounts products = {};
  };
  const KernelCache &getCache() const { return *cache; }
  /// Fails if it differs from the portable path, which runs during `meanwhile`.
  FailureOr<Built> buildFloat(function_ref<void()> meanwhile = [] {}) const;
  FailureOr<Built> buildQuantized(ArrayRef<Rule> added = {}) const;

private:
  explicit TrialBuilder(const Study &study)
      : study(study), original(copyFloat()) {}
  LogicalResult applyRules(ModuleOp copy, ArrayRef<Rule> added) const;
  FailureOr<Built> build(ModuleOp copy) const;

  const Study &study;
  /// As it was before raising.
  OwningOpRef<ModuleOp> original;
  std::vector<Rule> given;
  std::unique_ptr<KernelCache> cache = std::make_unique<KernelCache>();
};

LogicalResult measureCosts(const TrialBuilder::Built &built, const Batch &batch,
                           Comparison::Costs &costs);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_TRIALBUILDER_H
