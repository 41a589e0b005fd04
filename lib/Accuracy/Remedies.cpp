#include "Remedies.h"

#include "Order.h"
#include "Phrases.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

/// A range this much wider than its values is slack, and a channel this much
/// greater than most is an outlier.
static constexpr double kSlack = 3, kOutlier = 8;
/// This much saturation is normal on unseen samples.
static constexpr double kRare = 1e-3;
/// A clip leaves room for inputs beyond those at hand.
static constexpr double kClipMargin = 1.25;
/// Less is not worth any time.
static constexpr double kLeastRelief = 0.5;

std::vector<Rule> Remedy::getRules(const Findings &findings) const {
  std::vector<Rule> rules;
  for (size_t index : layers) {
    const LayerFindings &layer = findings.layers[index];
    // In each scheme that costs time, an elementwise op computes in float.
    if (layer.selector)
      rules.emplace_back(*layer.selector).settings =
          cost > 0 && !layer.isHeavy ? kFloatSetting.str() : settings;
  }
  return rules;
}

static double estimateCost(const LayerFindings &layer, const Scheme &s) {
  double read = 0;
  for (const Port &input : layer.inputs)
    read += input.values->getCount() /
            std::max(layer.output.values->getCount(), 1.0);
  return estimateCost({layer.multiplyAdds, layer.elements,
                       read * layer.elements,
                       static_cast<double>(layer.weights), layer.isHeavy},
                      s, layer.multipliesIntegers(s));
}

/// How many times wider a fixed range is than its values; 0 for any other.
static double findSlack(const Port &port) {
  return port.listParams().empty() ? 0
                                   : port.rounding->getRange().width() /
                                         port.values->range.withZero().width();
}

namespace {
class Doctor {
public:
  Doctor(const Findings &findings, size_t index)
      : layers(findings.layers), index(index), layer(layers[index]) {}

  Diagnosis examine();

private:
  void treatActivations(const Port &port);
  void treatWeights();
  SmallVector<size_t> followOutliers(ArrayRef<size_t> readers) const;
  void offerClip(const Port &port, ArrayRef<size_t> readers);
  void offer(ArrayRef<size_t> targets, const Twine &settings, double relief,
             bool isFree = false);

  ArrayRef<LayerFindings> layers;
  size_t index;
  const LayerFindings &layer;
  Diagnosis diagnosis;
};
} // namespace

void Doctor::offer(ArrayRef<size_t> targets, const Twine &settings,
                   double relief, bool isFree) {
  Remedy remedy{{}, (" " + settings).str(), 0, relief};
  for (size_t target : targets) {
    const LayerFindings &changed = layers[target];
    // A reader that stays in float still has a say in the range.
    if (!changed.selector ||
        !(changed.isQuantized() || (isFree && changed.scheme.isStatic())))
      continue;
    Scheme scheme = changed.scheme;
    if (llvm::errorToBool(scheme.apply(remedy.settings)) ||
        llvm::errorToBool(scheme.check(remedy.settings, /*isOpen=*/true)))
      return;
    remedy.layers.push_back(target);
    // Even where the layer itself gets no slower, its neighbours do.
    if (!isFree)
      remedy.cost += std::max(estimateCost(changed, scheme) -
                                  estimateCost(changed, changed.scheme),
                              changed.elements);
  }
  if (!remedy.layers.empty() && (isFree || relief >= kLeastRelief))
    diagnosis.remedies.push_back(std::move(remedy));
}

void Doctor::offerClip(const Port &port, ArrayRef<size_t> readers) {
  // A clip is for all of an op's inputs, and for a result of the model.
  Range needed = port.values->range.withZero();
  for (size_t reader : readers) {
    for (const Port &input : layers[reader].inputs)
      needed = needed.join(input.values->range);
    if (layers[reader].output.readers.empty())
      needed = needed.join(layers[reader].output.values->range);
  }
  needed = needed * Range{kClipMargin, kClipMargin};
  double kept = needed.width() / port.rounding->getRange().width();
  if (kept > 0 && kept < kLeastRelief)
    offer(readers,
          "clip=" + formatNumber(needed.min) + "," + formatNumber(needed.max),
          1 - kept * kept, /*isFree=*/true);
}

/// An elementwise op passes outlier channels on, so that making it float would
/// only move the harm to the next rounding.
SmallVector<size_t> Doctor::followOutliers(ArrayRef<size_t> readers) const {
  constexpr size_t kMaxFollowed = 8;
  SetVector<size_t> reached(readers.begin(), readers.end());
  for (size_t i = 0; i < std::min(reached.size(), kMaxFollowed); ++i) {
    const LayerFindings &reader = layers[reached[i]];
    if (!reader.isHeavy && reader.output.values->getChannelRatio() > kOutlier)
      reached.insert_range(reader.output.readers);
  }
  return SmallVector<size_t>(reached.getArrayRef());
}

void Doctor::treatActivations(const Port &port) {
  bool isOutput = &port == &layer.output;
  SmallVector<size_t> readers =
      port.readers.empty() ? SmallVector<size_t>{index} : port.readers;
  SmallVector<size_t> targets = isOutput ? readers : SmallVector<size_t>{index};
  const Spread &values = *port.values;
  const RoundingStats &use = *port.rounding;
  bool isStatic = !use.allParams.empty();
  double saturating = use.noise > 0 ? use.saturationNoise / use.noise : 0;
  auto blame = [&](const char *format, auto figure) {
    diagnosis.cause =
        llvm::formatv(format, isOutput ? "output" : "input", figure);
  };

  // An outlier channel's few peaks make most of the noise, but not the harm.
  bool hasOutliers = values.getChannelRatio() > kOutlier;
  if (hasOutliers && port.getSaturatedShare() < kRare)
    saturating = 0;

  if (saturating > kLeastRelief) {
    blame("{1} of its {0} saturates: calibration saw no such values, or the "
          "range was cut too far.",
          formatShare(port.getSaturatedShare()));
    if (llvm::any_of(readers, [&](size_t reader) {
          const Scheme &s = layers[reader].scheme;
          return s.rangeMethod != RangeMethod::MinMax || s.clips();
        }))
      offer(readers, "range-method=minmax clip=none", 0, /*isFree=*/true);
  } else if (findSlack(port) > kSlack) {
    blame("The range of its {0} is {1:f0} times what these samples need: a "
          "rare value stretched it in calibration.",
          findSlack(port));
    offerClip(port, readers);
  } else if (hasOutliers) {
    blame("A few channels set the range of its {0}; the greatest is {1:f0} "
          "times the median one.",
          values.getChannelRatio());
    targets = followOutliers(targets);
    auto allAre = [&](StringRef kind) {
      return llvm::all_of(readers, [&](size_t reader) {
        return layers[reader].hasChannelStats &&
               (kind.empty() || layers[reader].kind == kind);
      });
    };
    const Scheme &now = layers[readers.front()].scheme;
    if (port.canEqualize && allAre("") && !now.equalizes)
      offer(readers, "equalize=true", 0, /*isFree=*/true);
    if (!port.readers.empty() && allAre("linear") && !now.smoothAlpha)
      offer(readers, "smooth-alpha=0.5", 0, /*isFree=*/true);
  } else {
    blame("The model is sensitive to the rounding of its {0}, whose range "
          "spans {1:f0} standard deviations.",
          values.getStdScore() * values.range.width() /
              values.range.magnitude());
  }

  if (llvm::any_of(targets, [&](size_t i) { return layers[i].isHeavy; })) {
    if (isStatic) {
      double left =
          std::pow(values.getDynamicWidth() / use.getRange().width(), 2);
      offer(targets, kDynamicSettings.trim(), 1 - left * (1 - saturating));
    }
    if (port.bits < 16)
      offer(targets, kWideSetting.trim(), 1 - saturating);
  }
  offer(targets, kFloatSetting.trim(), 1);
}

void Doctor::treatWeights() {
  const WeightScheme &weights = layer.scheme.weights;
  diagnosis.cause = layer.hasWeights()
                        ? "Most of its error is from rounding its weights to " +
                              layer.describeWeights() + "."
                        : "Most of its error is from its integer arithmetic.";
  if (layer.hasWeights()) {
    if (weights.granularity == Granularity::Tensor)
      offer(index, "weight-granularity=channel", 0, /*isFree=*/true);
    if (layer.hasChannelMeans && !layer.scheme.correctsBias)
      offer(index, "bias-correction=true", 0, /*isFree=*/true);
    if (weights.format.bits < 8 || weights.format.isFloat8())
      offer(index, "weight-type=i8", 0.95);
  }
  offer(index, kFloatSetting.trim(), 1);
}

Diagnosis Doctor::examine() {
  if (!layer.isQuantized() || layer.effect == 0)
    return {};
  const Port &port = layer.getMainPort();
  const Format &weights = layer.scheme.weights.format;
  // An input is to blame if it is no finer than the weights.
  bool isFine = port.bits == 16 || (layer.hasWeights() && weights.bits < 8 &&
                                    layer.scheme.activations.bits >= 8);
  if (port.isOwn && (&port == &layer.output ? layer.blamesOutput() : !isFine))
    treatActivations(port);
  else
    treatWeights();
  for (const Port &input : layer.inputs)
    if (input.isOwn && &input != &port && findSlack(input) > kSlack)
      offerClip(input, input.readers);
  // If no remedy applies to its consumers, leave this layer in float.
  if (diagnosis.remedies.empty())
    offer(index, kFloatSetting.trim(), 1);
  Diagnosis sorted{diagnosis.cause, {}};
  // What a weak remedy leaves may need a second one, so relief counts twice.
  for (size_t place : orderBy(diagnosis.remedies, [](const Remedy &remedy) {
         return remedy.cost > 0 ? remedy.cost / std::pow(remedy.relief, 2) : 0;
       }))
    sorted.remedies.push_back(diagnosis.remedies[place]);
  return sorted;
}

const LayerFindings *findOutlierSource(const Findings &findings) {
  const LayerFindings *source = nullptr;
  double most = kOutlier;
  for (const LayerFindings &layer : findings.layers) {
    double before = 1;
    for (const Port &input : layer.inputs)
      before = std::max(before, input.values->getChannelRatio());
    double jump = layer.output.values->getChannelRatio() / before;
    if (layer.isHeavy && jump > most) {
      source = &layer;
      most = jump;
    }
  }
  return source;
}

Diagnosis diagnose(const Findings &findings, size_t layer) {
  return Doctor(findings, layer).examine();
}

} // namespace mlir::minmax
