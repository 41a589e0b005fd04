#include "minmax/Accuracy/Findings.h"

#include "Order.h"

namespace mlir::minmax {

void Score::merge(const Score &other) {
  results.resize(std::max(results.size(), other.results.size()));
  for (auto [own, theirs] : llvm::zip(results, other.results))
    own.merge(theirs);
  views.resize(std::max(views.size(), other.views.size()));
  for (auto [own, theirs] : llvm::zip(views, other.views))
    own.merge(theirs);
  for (auto field : {&Score::samples, &Score::rows, &Score::agreeing,
                     &Score::labelled, &Score::correct, &Score::correctInFloat})
    this->*field += other.*field;
}

Fidelity Score::getWorst() const {
  Fidelity worst;
  for (const Fidelity &result : results)
    if (result.getNoiseShare() > worst.getNoiseShare())
      worst = result;
  return worst;
}

ResultFidelity::Verdict Score::getVerdict() const {
  ResultFidelity::Verdict worst;
  for (auto [index, result] : llvm::enumerate(views)) {
    ResultFidelity::Verdict own = result.getVerdict();
    if (views.size() > 1)
      own.view =
          StringRef("in result " + std::to_string(index) + " " + own.view)
              .rtrim();
    if (own.noiseShare > worst.noiseShare)
      worst = own;
  }
  return worst;
}

double ProductCounts::getIntegerShare() const {
  double integer =
      fixed.multiplyAdds + dynamic.multiplyAdds + wide.multiplyAdds;
  return integer > 0 ? integer / (integer + inFloat.multiplyAdds) : 0;
}

double Score::getAccuracy(bool inFloat) const {
  return static_cast<double>(inFloat ? correctInFloat : correct) /
         static_cast<double>(labelled);
}

double Score::getDrop() const {
  return static_cast<double>(100 * (correctInFloat - correct)) /
         static_cast<double>(labelled);
}

double Port::getSaturatedShare() const {
  return rounding && rounding->count > 0 ? rounding->saturated / rounding->count
                                         : 0;
}

const Port &LayerFindings::getMainPort() const {
  if (blamesOutput())
    return output;
  for (const Port &input : inputs)
    if (input.isOwn)
      return input;
  return output.rounding || inputs.empty() || !inputs.front().rounding
             ? output
             : inputs.front();
}

bool LayerFindings::multipliesIntegers(const Scheme &s) const {
  if (s.isFloat || !s.activations.isInteger())
    return false;
  if (!hasWeights())
    return true;
  auto channels = static_cast<int64_t>(
      inputs.empty() ? 0 : inputs.front().values->channels.lowest.size());
  bool hasGroups = s.weights.groupSize < channels,
       splitsInput = s.granularity == Granularity::Group && hasGroups &&
                     (kind == "linear" || !s.isDynamic),
       splitsWeights = s.weights.granularity == Granularity::Group && hasGroups;
  return s.weights.format.isInteger() &&
         s.granularity != Granularity::Channel &&
         (kind == "linear" ? !splitsInput || s.weights.groupSize >= kMinGroup
                           : !splitsInput && !splitsWeights);
}

std::string LayerFindings::describeWeights() const {
  if (!hasWeights() || !isQuantized())
    return hasWeights() ? "f32" : "";
  return scheme.weights.format.getName() + " per " +
         getGranularityName(scheme.weights.granularity).str();
}

std::vector<size_t> Findings::rank() const {
  return orderBy(layers, [](const auto &layer) { return -layer.effect; });
}

double Findings::sumEffects() const {
  double sum = 0;
  for (const LayerFindings &layer : layers)
    sum += layer.effect;
  return sum;
}

double Findings::getInt8Share() const {
  double all = 0, narrow = 0;
  for (const LayerFindings &layer : layers) {
    all += layer.multiplyAdds;
    if (layer.isQuantized() && layer.multipliesIntegers(layer.scheme) &&
        layer.scheme.activations.bits <= 8)
      narrow += layer.multiplyAdds;
  }
  return all > 0 ? narrow / all : 0;
}

} // namespace mlir::minmax
