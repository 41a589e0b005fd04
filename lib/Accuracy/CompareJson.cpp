// A comparison, for programs and for the report's script.

#include "Phrases.h"
#include "Remedies.h"

namespace mlir::minmax {
namespace json = llvm::json;

static constexpr size_t kHistogramBins = 96, kMaxChannelRuns = 256;

namespace {
/// The library would give each number 17 digits, which triples the file.
struct Writer : json::OStream {
  using json::OStream::OStream;

  static std::string spell(double value, int digits) {
    return std::isfinite(value) ? formatNumber(value, digits) : "null";
  }
  void number(StringRef key, double value, int digits = 6) {
    raw(key, spell(value, digits));
  }
  void numbers(StringRef key, ArrayRef<double> values, int digits = 6) {
    auto spellOne = [&](double value) { return spell(value, digits); };
    raw(key, "[" + llvm::join(llvm::map_range(values, spellOne), ",") + "]");
  }
  void range(StringRef key, Range range) {
    numbers(key, {range.min, range.max});
  }
  void text(StringRef key, StringRef value) {
    attribute(key, json::isUTF8(value) ? value.str() : json::fixUTF8(value));
  }
  void raw(StringRef key, StringRef value) {
    attributeBegin(key);
    rawValue(value);
    attributeEnd();
  }
};
} // namespace

static void writeChannels(Writer &out, const Channels &channels) {
  size_t run = llvm::divideCeil(channels.size(), kMaxChannelRuns);
  std::vector<double> lowest(llvm::divideCeil(channels.size(), run)),
      highest(lowest.size());
  for (size_t i = 0; i < channels.size(); ++i) {
    lowest[i / run] = std::min(lowest[i / run], channels[i].min);
    highest[i / run] = std::max(highest[i / run], channels[i].max);
  }
  std::vector<float> magnitudes = channels.getMagnitudes();
  out.attribute("count", channels.size());
  out.attribute("greatest", llvm::max_element(magnitudes) - magnitudes.begin());
  out.attribute("per_entry", run);
  out.numbers("lowest", lowest, 3);
  out.numbers("highest", highest, 3);
}

static void writePort(Writer &out, const Port &port) {
  out.attribute("type", port.type);
  out.attribute("rounded_here", port.isOwn);
  if (!port.listParams().empty()) {
    const RoundingStats &use = *port.rounding;
    out.range("range", use.getRange());
    if (Uniform params = use.allParams.front(); use.allParams.size() == 1) {
      out.number("scale", params.scale, 9);
      out.attribute("zero_point", params.zeroPoint + params.codes.offset());
    }
    out.number("saturated", port.getSaturatedShare());
    if (!use.isFloat8) {
      out.attribute("levels", use.allParams.front().codes.span() + 1);
      out.attribute("levels_used", use.countLevelsUsed());
    }
  }
  const Spread &values = *port.values;
  out.range("observed", values.range);
  out.number("std", values.getStdScore());
  out.number("quantile", values.getQuantileScore());
  out.number("kurtosis", values.getKurtosis());
  out.numbers("histogram", values.countValues(kHistogramBins), 3);
  if (!values.channels.lowest.empty())
    out.attributeObject(
        "channels", [&] { writeChannels(out, values.channels.summarize()); });
}

static void writeLayer(Writer &out, const Comparison &comparison,
                       size_t index) {
  const LayerFindings &layer = comparison.layers[index];
  out.text("name", layer.name);
  out.text("id", layer.id);
  out.attribute("kind", layer.kind);
  if (!layer.isQuantized())
    out.attribute("why_float", layer.whyFloat);
  if (layer.hasWeights())
    out.attribute("weights", layer.describeWeights());
  out.attribute("multiply_adds", std::llround(layer.multiplyAdds));
  out.number("error_share", layer.share);
  out.number("alone_sqnr_db", toDecibels(layer.effect));
  out.number("own_sqnr_db", layer.own.getSqnr());
  out.number("inherited_sqnr_db", layer.inherited.getSqnr());
  out.number("total_sqnr_db", layer.total.getSqnr());
  Diagnosis diagnosis = diagnose(comparison, index);
  if (!diagnosis.cause.empty())
    out.attribute("cause", diagnosis.cause);
  out.attributeArray("remedies", [&] {
    for (const Remedy &remedy : diagnosis.remedies)
      out.array([&] {
        for (const Rule &rule : remedy.getRules(comparison))
          out.rawValue(formatRule(rule));
      });
  });
  out.attributeArray("inputs", [&] {
    for (const Port &input : layer.inputs)
      out.object([&] { writePort(out, input); });
  });
  out.attributeObject("output", [&] { writePort(out, layer.output); });
}

static void writeModel(Writer &out, const Comparison &comparison) {
  const Score &score = comparison.score;
  auto writeFidelity = [&](const Fidelity &fidelity) {
    out.number("sqnr_db", fidelity.getSqnr());
    out.number("cosine", fidelity.getCosine(), 9);
  };
  out.attribute("samples", score.samples);
  out.attribute("samples_for_ranking", comparison.samplesForEffects);
  writeFidelity(score.getWorst());
  out.number("top1_agreement", score.getAgreement());
  out.number("int8_share", comparison.getInt8Share());
  if (const LayerFindings *source = findOutlierSource(comparison))
    out.text("outliers_from", source->name);
  for (bool isFloat : {true, false}) {
    out.attributeObject(isFloat ? "float" : "quantized", [&] {
      auto costs = isFloat ? comparison.inFloat : comparison.quantized;
      out.attribute("size_bytes", costs.bytes);
      out.number("latency_ms", costs.milliseconds, 4);
      out.number("accuracy", score.getAccuracy(isFloat));
    });
  }
  out.attributeArray("results", [&] {
    for (const Fidelity &result : score.results)
      if (result.count > 0)
        out.object([&] { writeFidelity(result); });
      else
        out.value(nullptr);
  });
}

void Comparison::writeJson(raw_ostream &os) const {
  std::vector<size_t> ranks(layers.size());
  for (auto [place, index] : llvm::enumerate(rank()))
    ranks[index] = place + 1;
  Writer out(os, /*IndentSize=*/1);
  out.object([&] {
    out.attribute("format", "minmax-comparison");
    out.attribute("version", 1);
    out.text("options", options);
    out.attributeObject("model", [&] { writeModel(out, *this); });
    out.attributeArray("layers", [&] {
      for (size_t index = 0; index < layers.size(); ++index)
        out.object([&] {
          out.attribute("rank", ranks[index]);
          writeLayer(out, *this, index);
        });
    });
  });
  os << "\n";
}

} // namespace mlir::minmax
