// A comparison, as one page. The template escapes all that it is given, and the
// script draws from the JSON, which it reads as text.

#include "Phrases.h"

#include "llvm/Support/Mustache.h"

namespace mlir::minmax {
namespace json = llvm::json;

static constexpr const char *kPage =
#include "Report/page.html.inc"
    ;
static constexpr const char *kStyle =
#include "Report/style.css.inc"
    ;
static constexpr const char *kScript =
#include "Report/script.js.inc"
    ;

/// In the order of the template's headings.
static json::Array listCells(const LayerFindings &layer, size_t index,
                             size_t rank) {
  json::Array cells;
  // Cells sort by their key if they have one, and those without one last.
  auto add = [&](const std::string &text, double key = NAN) {
    cells.push_back(
        json::Object{{"text", text},
                     {"key", std::isfinite(key) ? formatNumber(key, 9) : ""}});
  };
  auto addSqnr = [&](double sqnr) { add(formatDecibels(sqnr), sqnr); };
  auto addNumber = [&](double value) { add(formatNumber(value), value); };
  const Port &port = layer.getMainPort();
  ArrayRef<Uniform> allParams = port.listParams();
  Range range =
      allParams.empty() ? port.values->range : port.rounding->getRange();

  add(std::to_string(rank), static_cast<double>(rank));
  add(std::to_string(index), static_cast<double>(index));
  add(formatName(layer.name));
  add(layer.kind);
  add(formatShare(layer.share), layer.share);
  addSqnr(layer.own.getSqnr());
  addSqnr(layer.inherited.getSqnr());
  add(!layer.isQuantized()     ? "float"
      : &port == &layer.output ? port.type + " out"
                               : port.type + " in");
  add(formatRange(range), range.width());
  addNumber(allParams.size() == 1 ? allParams.front().scale : NAN);
  add(allParams.empty() ? "-" : formatShare(port.getSaturatedShare()),
      allParams.empty() ? NAN : port.getSaturatedShare());
  add(formatLevels(port),
      allParams.empty()
          ? NAN
          : static_cast<double>(port.rounding->countLevelsUsed()));
  addNumber(port.values->getStdScore());
  addNumber(port.values->getQuantileScore());
  addNumber(port.values->getKurtosis());
  return cells;
}

void Comparison::writeHtml(raw_ostream &os) const {
  std::string data;
  llvm::raw_string_ostream dataStream(data);
  writeJson(dataStream);
  json::Array figures, rows;
  for (const auto &[label, figure] : listFigures(*this))
    figures.push_back(json::Object{{"label", label}, {"figure", figure}});
  for (auto [place, index] : llvm::enumerate(rank()))
    rows.push_back(
        json::Object{{"index", std::to_string(index)},
                     {"cells", listCells(layers[index], index, place + 1)}});

  llvm::BumpPtrAllocator memory;
  llvm::StringSaver strings(memory);
  llvm::mustache::MustacheContext context(memory, strings);
  llvm::mustache::Template(kPage, context)
      .render(json::Object{{"title", formatName(title)},
                           {"options", options.empty() ? "the default options"
                                                       : formatName(options)},
                           {"figures", std::move(figures)},
                           {"rows", std::move(rows)},
                           {"data", std::move(data)},
                           {"style", kStyle},
                           {"script", kScript}},
              os);
}

} // namespace mlir::minmax
