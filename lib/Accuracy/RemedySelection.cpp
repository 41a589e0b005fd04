// One round of the search: the remedies that shed most error for their cost.

#include "Order.h"
#include "Plan.h"
#include "Remedies.h"

namespace mlir::minmax {

Plan selectRemedies(const Findings &findings, double excess,
                    const llvm::StringSet<> &tried) {
  Plan steps;
  std::vector<Remedy> remedies;
  llvm::StringMap<size_t> places;
  double most = 0;
  DenseSet<size_t> quantized;
  for (auto [index, layer] : llvm::enumerate(findings.layers))
    if (layer.isQuantized() && layer.isHeavy)
      quantized.insert(index);
  // A float model meets any goal, but it is not what was asked for.
  auto leavesNone = [&](const Remedy &remedy) {
    return remedy.settings == kFloatSetting &&
           llvm::all_of(quantized, [&](size_t layer) {
             return llvm::is_contained(remedy.layers, layer);
           });
  };
  for (auto [index, layer] : llvm::enumerate(findings.layers)) {
    for (const Remedy &remedy : diagnose(findings, index).remedies) {
      Step step{remedy.getRules(findings), remedy.cost,
                remedy.relief * layer.effect};
      if (remedy.cost == 0 || leavesNone(remedy) || tried.contains(spell(step)))
        continue;
      // One remedy can serve several layers, such as queries and keys.
      auto [place, isNew] = places.try_emplace(spell(step), steps.size());
      if (isNew) {
        steps.push_back(std::move(step));
        remedies.push_back(remedy);
      } else {
        steps[place->second].gain += step.gain;
      }
      most = std::max(most, steps[place->second].gain);
      break;
    }
  }
  double wanted = excess * findings.sumEffects();
  Plan plan;
  for (size_t index : orderBy(steps, std::mem_fn(&Step::getPrice))) {
    // Cheap steps of no weight would only lengthen the recipe.
    if (wanted <= 0 || steps[index].gain < most / 50 ||
        leavesNone(remedies[index]))
      continue;
    if (remedies[index].settings == kFloatSetting)
      for (size_t layer : remedies[index].layers)
        quantized.erase(layer);
    wanted -= steps[index].gain;
    plan.push_back(steps[index]);
  }
  return plan;
}

} // namespace mlir::minmax
