// A comparison, for the terminal.

#include "Phrases.h"
#include "Remedies.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

static void printLayer(raw_ostream &os, const Comparison &comparison,
                       size_t index, size_t rank) {
  const LayerFindings &layer = comparison.layers[index];
  const Port &port = layer.getMainPort();
  os << llvm::formatv(
      "\n{0,2}. {1} ({2}): {3} of the error; {4} if it were "
      "the only one\n",
      rank, formatName(layer.name),
      layer.name == layer.id ? layer.kind : formatName(layer.id),
      formatShare(layer.share), formatDecibels(toDecibels(layer.effect)));
  os << "    own error " << formatDecibels(layer.own.getSqnr())
     << ", inherited " << formatDecibels(layer.inherited.getSqnr()) << "; Std "
     << formatNumber(port.values->getStdScore()) << ", Quantile "
     << formatNumber(port.values->getQuantileScore()) << ", Kurtosis "
     << formatNumber(port.values->getKurtosis()) << "\n    "
     << (&port == &layer.output ? "output " : "input ") << port.type;
  if (!port.listParams().empty()) {
    os << " over " << formatRange(port.rounding->getRange());
    if (port.rounding->allParams.size() == 1)
      os << ", scale " << formatNumber(port.rounding->allParams.front().scale);
    if (!port.rounding->isFloat8)
      os << ", " << formatLevels(port) << " levels used";
    os << ", " << formatShare(port.getSaturatedShare()) << " saturated";
  }
  Diagnosis diagnosis = diagnose(comparison, index);
  os << "\n    " << diagnosis.cause << "\n";
  if (!diagnosis.remedies.empty())
    for (const Rule &rule : diagnosis.remedies.front().getRules(comparison))
      os << "    try " << formatRule(rule) << "\n";
}

static void printFloatLayers(raw_ostream &os, ArrayRef<LayerFindings> layers) {
  llvm::MapVector<StringRef, SmallVector<StringRef>> reasons;
  for (const LayerFindings &layer : layers)
    if (!layer.isQuantized())
      reasons[layer.whyFloat].push_back(layer.name);
  if (!reasons.empty())
    os << "\nIn float:\n";
  for (const auto &[reason, names] : reasons) {
    os << "    " << formatName(names.front());
    if (names.size() > 1)
      os << " and " << names.size() - 1 << " more";
    os << ": " << reason << "\n";
  }
}

void Comparison::print(raw_ostream &os, size_t count) const {
  for (const auto &[label, figure] : listFigures(*this))
    os << llvm::formatv("{0,-17}{1}\n", label, figure);
  std::vector<size_t> worst = rank();
  llvm::erase_if(worst,
                 [&](size_t index) { return layers[index].effect == 0; });
  worst.resize(std::min(count, worst.size()));
  if (!worst.empty())
    os << "\nThe layers that do most harm, of " << layers.size()
       << " in all, with rules for a recipe:\n";
  for (auto [place, index] : llvm::enumerate(worst))
    printLayer(os, *this, index, place + 1);
  printFloatLayers(os, layers);

  constexpr double kRuined = 10;
  ResultFidelity::Verdict verdict = score.getVerdict();
  os << "\nVerdict: the model "
     << (verdict.getSqnr() >= kSoundSqnr ? "holds"
         : verdict.getSqnr() >= kRuined  ? "is damaged"
                                         : "is ruined")
     << ", at " << formatVerdict(verdict) << "."
     << (verdict.getSqnr() >= kSoundSqnr
             ? ""
             : " `minmax quantize` or `minmax tune` can repair it.")
     << "\n";
}

} // namespace mlir::minmax
