#include "Sites.h"

#include "Attention.h"
#include "ChannelSources.h"
#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Shapes.h"
#include "minmax/Interpreter/Evaluator.h"

namespace mlir::minmax {

/// Factors must take away this share of the noise, or they are not worth the
/// risk that a channel's own range is too narrow.
static constexpr double kLeastRelief = 0.1;
/// Of 16-bit rounding, beside 8-bit.
static constexpr double kWideNoise = 0x1p-16;

static double estimateCost(const Site &site, StringRef settings) {
  Scheme scheme = getScheme(site.products.front());
  llvm::cantFail(scheme.apply(settings));
  double cost = 0;
  for (Operation *product : site.products) {
    LayerSize size = measureProduct(product);
    // They share the rounding of their input.
    size.inputs /= static_cast<double>(site.products.size());
    cost += estimateCost(size, scheme, !scheme.isFloat);
  }
  return cost;
}

/// The range that sets the parameters of `value`, which slices share with their
/// source.
static Range findSharedRange(Value value, const Survey &survey,
                             const FloatRegions &regions) {
  Range range = survey.ranges.lookup(value);
  while (auto op = value.getDefiningOp<QuantizableOpInterface>()) {
    if (!regions.isInteger(op) ||
        op.getOperandRole(0) != OperandRole::SharedScale)
      break;
    value = op->getOperand(0);
    range = range.join(survey.ranges.lookup(value));
  }
  return range;
}

/// From the levels of whole tensors, for want of stats by channel.
static ChannelScaling predictFromLevels(Operation *product,
                                        const Survey &survey,
                                        const FloatRegions &regions) {
  ChannelScaling noise;
  Sensitivity sensitivity = getSensitivity(product).value_or(Sensitivity());
  Format format = getScheme(product).activations;
  for (auto [index, level, width] :
       llvm::enumerate(sensitivity.levels, sensitivity.tokenWidths)) {
    double energy = double{level} * level,
           tokenStep = width / static_cast<double>(format.getCodes().span());
    if (energy == 0)
      continue;
    Value input = product->getOperand(index);
    double step =
        index == 0 && survey.options.allowsFloats() && findAttention(product)
            ? tokenStep
            : format.fit(findSharedRange(input, survey, regions)).scale;
    noise.staticNoise +=
        sensitivity.gain * getRoundingNoise(step, energy) / energy;
    noise.dynamicNoise +=
        sensitivity.gain * getRoundingNoise(tokenStep, energy) / energy;
  }
  return noise;
}

static std::vector<ChannelScaling>
predictFromChannels(const Site &site, const Survey &survey,
                    const FloatRegions &regions) {
  Operation *first = site.products.front();
  LayerInput input{getInputChannels(first).value_or(Channels()),
                   survey.ranges.lookup(first->getOperand(0))};
  input.isBounded =
      regions.hasCodes(site.source) && hasFiniteClamp(site.source);
  for (Operation *layer : site.products) {
    Value weight = layer->getOperand(1);
    std::optional<Sensitivity> sensitivity = getSensitivity(layer);
    // A layer that one sample did not feel still gets the best free choice.
    constexpr float kLeastGain = 0x1p-20f;
    input.readers.push_back(
        {evaluate(weight).broadcastTo(shapeOf(weight)),
         sensitivity ? std::max(sensitivity->gain, kLeastGain) : 1});
    if (sensitivity)
      input.tokenShare =
          sensitivity->tokenWidths.front() /
          std::max<double>(input.range.withZero().width(), kMinScale);
  }
  return listScalings(input, getScheme(first));
}

static bool allowsFactors(const Scheme &scheme) {
  return !scheme.gives({"smooth-alpha", "equalize"}) && !scheme.clips() &&
         scheme.rangeMethod == RangeMethod::MinMax &&
         scheme.weights.granularity == Granularity::Channel &&
         scheme.weights.format.isInteger() && scheme.activations.isInteger() &&
         (scheme.granularity == Granularity::Token ||
          !scheme.gives({"activation-granularity"}));
}

static void listChoices(Site &site, const Survey &survey,
                        const FloatRegions &regions) {
  Operation *first = site.products.front();
  Scheme scheme = getScheme(first);
  bool mayCost = site.isMeasured && survey.options.allowsFloats() &&
                 !scheme.fixesRounding();
  auto add = [&](StringRef settings, bool hasFactors, double staticShare,
                 double dynamicShare, double extraCost = 0) {
    for (bool hasResidual : {false, true}) {
      auto getNoise = [&](const ChannelScaling &scaling) {
        return scaling.staticNoise * staticShare +
               scaling.dynamicNoise * dynamicShare +
               scaling.weightNoise * (hasResidual ? kWideNoise : 1);
      };
      const ChannelScaling &best = *std::ranges::min_element(site.scalings, {},
                                                             getNoise),
                           &none = site.scalings.front();
      bool takesBest = hasFactors && allowsFactors(scheme) &&
                       getNoise(best) < getNoise(none) * (1 - kLeastRelief);
      site.choices.push_back(
          {settings, takesBest ? &best : nullptr,
           getNoise(takesBest ? best : none),
           estimateCost(site, settings) * (hasResidual ? 2 : 1) + extraCost,
           hasResidual});
      if (!mayCost || !site.source)
        return;
    }
  };
  bool isFree = site.source &&
                (!scheme.isIntegerToInteger() ||
                 takesFactors(site.source, site.products, survey, regions));
  add("", isFree, scheme.isDynamic ? 0 : 1, scheme.isDynamic ? 1 : 0);
  if (!mayCost)
    return;
  // The input is then moved as floats.
  if (site.source && !isFree && regions.isMovedAsCodes(site.source))
    add("", true, 1, 0, measureProduct(first).inputs * kFloatCost);
  if (!isa<ConvOp>(first))
    add(kDynamicSettings, true, 0, 1);
  add(kWideSetting, true, kWideNoise, 0);
  if (!survey.options.strict)
    site.choices.push_back(
        {kFloatSetting, nullptr, 0, estimateCost(site, kFloatSetting)});
}

std::deque<Site> findSites(const Survey &survey, const FloatRegions &regions) {
  DenseSet<Operation *> floatToFloat(survey.selection.getFloatToFloat().begin(),
                                     survey.selection.getFloatToFloat().end());
  std::deque<Site> sites;
  DenseMap<std::tuple<Value, Attribute, Attribute>, Site *> bySource;
  for (Operation *op : survey.ops) {
    if (!isa<ConvOp, LinearOp, MatmulOp>(op) ||
        !(survey.selection.contains(op) || floatToFloat.contains(op)) ||
        getScheme(op).isPlain || !getScheme(op).roundsActivations() ||
        !survey.ranges.lookup(op->getOperand(0)).isFinite())
      continue;
    std::optional<Channels> channels = getInputChannels(op);
    Value source = channels && !channels->deviations.empty()
                       ? findChannelSource(op->getOperand(0))
                       : Value();
    Site *&site = bySource[{source, op->getAttr(kInputChannelsAttrName),
                            getSchemeAttr(op)}];
    if (!site || !source) {
      site = &sites.emplace_back();
      site->source = source;
    }
    site->products.push_back(op);
    site->multiplyAdds += measureProduct(op).multiplyAdds;
  }
  for (Site &site : sites) {
    site.isMeasured = llvm::all_of(site.products, [](Operation *op) {
      return getSensitivity(op).has_value();
    });
    site.scalings = site.source ? predictFromChannels(site, survey, regions)
                                : std::vector{predictFromLevels(
                                      site.products.front(), survey, regions)};
    listChoices(site, survey, regions);
  }
  return sites;
}

} // namespace mlir::minmax
