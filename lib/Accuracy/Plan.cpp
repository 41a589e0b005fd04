#include "Plan.h"

#include "Phrases.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::minmax {

std::string spell(const Step &step) {
  return llvm::join(llvm::map_range(step.rules, formatRule), "");
}

std::string summarize(ArrayRef<Step> steps) {
  const Rule &rule = steps.front().rules.front();
  std::string text = StringRef(rule.settings).trim().str();
  if (!rule.name.empty())
    text += " for " + formatName(rule.name);
  size_t count = 0;
  for (const Step &step : steps)
    count += step.rules.size();
  return count > 1 ? text + " and " + std::to_string(count - 1) + " more"
                   : text;
}

std::vector<Rule> listRules(ArrayRef<Step> plan) {
  struct Merged {
    const Rule *first = nullptr;
    llvm::MapVector<StringRef, StringRef> settings;
  };
  llvm::MapVector<std::pair<StringRef, StringRef>, Merged> selections;
  selections[{"", ""}] = {};
  for (const Step &step : plan) {
    for (const Rule &rule : step.rules) {
      Merged &merged = selections[{rule.name, rule.kind}];
      merged.first = &rule;
      SmallVector<StringRef> words;
      llvm::SplitString(rule.settings, words);
      for (StringRef word : words)
        merged.settings[word.split('=').first] = word;
    }
  }
  std::vector<Rule> rules;
  for (const Merged &merged : llvm::make_second_range(selections)) {
    if (!merged.first)
      continue;
    std::string &settings = rules.emplace_back(*merged.first).settings;
    settings.clear();
    // A float op has no use for the rest.
    for (auto [key, word] : merged.settings)
      if (key == "float" || !merged.settings.contains("float"))
        settings += (" " + word).str();
  }
  return rules;
}

} // namespace mlir::minmax
