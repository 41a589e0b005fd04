#include "Phrases.h"

#include "Remedies.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

std::string formatDecibels(double sqnr) {
  return sqnr >= kExactDecibels ? "exact"
                                : llvm::formatv("{0:f1} dB", sqnr).str();
}

std::string formatShare(double share) {
  if (share > 0 && share < 5e-4)
    return share < 1e-5 ? "<0.001%" : formatNumber(100 * share, 1) + "%";
  return llvm::formatv("{0:p1}", share);
}

std::string formatName(StringRef name) {
  std::string text =
      llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name);
  for (char &c : text)
    c = static_cast<unsigned char>(c) < ' ' || c == '\x7F' ? '?' : c;
  return text;
}

std::string formatLevels(const Port &port) {
  if (!port.rounding || port.rounding->countLevelsUsed() == 0)
    return "-";
  return llvm::formatv("{0} of {1}", port.rounding->countLevelsUsed(),
                       port.rounding->allParams.front().codes.span() + 1);
}

static std::string formatBytes(int64_t bytes) {
  auto size = static_cast<double>(bytes);
  return size < 1e6 ? formatNumber(size / 1e3) + " kB"
                    : formatNumber(size / 1e6) + " MB";
}

std::string formatVerdict(const ResultFidelity::Verdict &verdict) {
  return formatDecibels(verdict.getSqnr()) + (verdict.view.empty() ? "" : " ") +
         verdict.view;
}

Figures listBesideFloat(const Score &score, Comparison::Costs quantized,
                        Comparison::Costs inFloat) {
  auto beside = [](const std::string &own, const std::string &other) {
    return own + " (float " + other + ")";
  };
  Figures figures;
  if (score.labelled > 0)
    figures.emplace_back(
        "accuracy", beside(llvm::formatv("{0:p2}", score.getAccuracy(false)),
                           llvm::formatv("{0:p2}", score.getAccuracy(true))));
  figures.emplace_back(
      "size", beside(formatBytes(quantized.bytes), formatBytes(inFloat.bytes)));
  figures.emplace_back("latency",
                       beside(formatNumber(quantized.milliseconds) + " ms",
                              formatNumber(inFloat.milliseconds) + " ms"));
  return figures;
}

Figures listFigures(const Comparison &c) {
  const Score &score = c.score;
  Figures figures{
      {"samples", std::to_string(score.samples)},
      {"SQNR", formatDecibels(score.getSqnr())},
      {"cosine", llvm::formatv("{0:f5}", score.getWorst().getCosine())}};
  if (score.rows > 0)
    figures.emplace_back("top-1 agreement", formatShare(score.getAgreement()));
  figures.append(listBesideFloat(score, c.quantized, c.inFloat));
  figures.emplace_back("int8 products", formatShare(c.getInt8Share()));
  if (const LayerFindings *source = findOutlierSource(c))
    figures.emplace_back("outliers from", formatName(source->name));
  return figures;
}

} // namespace mlir::minmax
