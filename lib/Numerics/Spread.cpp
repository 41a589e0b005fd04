#include "minmax/Numerics/Spread.h"

#include "LaneSums.h"
#include "minmax/Numerics/Median.h"

namespace mlir::minmax {

static bool isFinite(float value) { return std::abs(value) < HUGE_VALF; }

MINMAX_WIDEST_VECTORS
static std::array<double, 5> sumPowers(llvm::ArrayRef<float> values,
                                       double origin) {
  return sumInLanes<5>(values.size(), [&](size_t i) {
    double shifted = values[i] - origin, x = isFinite(values[i]) ? shifted : 0;
    return std::array{isFinite(values[i]) ? 1.0 : 0.0, x, x * x, x * x * x,
                      x * x * (x * x)};
  });
}

void Spread::observe(llvm::ArrayRef<float> values) {
  if (values.empty())
    return;
  // Near the mean, so that a large one does not cancel the variance.
  if (powers[0] == 0 && isFinite(values.front()))
    origin = values.front();
  for (auto [sum, added] : llvm::zip_equal(powers, sumPowers(values, origin)))
    sum += added;
  histogram.observe(values);
  if (!channels.lowest.empty())
    channels.observe(values);
  size_t length = tokenLength == 0 ? values.size() : tokenLength;
  for (; !values.empty(); values = values.drop_front(length)) {
    Range own = Range::of(values.take_front(length));
    if (!own.isFinite()) {
      own = {};
      for (float value :
           llvm::make_filter_range(values.take_front(length), isFinite))
        own = own.join({value, value});
    }
    range = range.join(own);
    squaredWidths += std::pow(own.withZero().width(), 2);
    ++tokens;
  }
}

double Spread::getCentralMoment(int order) const {
  double mean = powers[1] / powers[0], moment = 0, ways = 1;
  for (int k = 0; k <= order; ++k) {
    moment += ways * powers[k] / powers[0] * std::pow(-mean, order - k);
    ways = ways * (order - k) / (k + 1);
  }
  return moment;
}

double Spread::findQuantile(double share) const {
  double left = share * powers[0];
  for (const Histogram::Bin &bin : histogram.getBins(range)) {
    if (left <= bin.count)
      return bin.min + bin.width() * left / bin.count;
    left -= bin.count;
  }
  return range.max;
}

double Spread::getStdScore() const {
  return range.magnitude() / std::sqrt(getCentralMoment(2));
}

double Spread::getQuantileScore() const {
  return 2 * range.magnitude() / 254 /
         (findQuantile(0.75) - findQuantile(0.25));
}

double Spread::getKurtosis() const {
  return getCentralMoment(4) / std::pow(getCentralMoment(2), 2) - 3;
}

double Spread::getChannelRatio() const {
  std::vector<float> magnitudes = channels.summarize().getMagnitudes();
  llvm::erase(magnitudes, 0.0f);
  return magnitudes.empty() ? 1 : range.magnitude() / findMedian(magnitudes);
}

std::vector<double> Spread::countValues(size_t parts) const {
  std::vector<double> counts(parts);
  auto last = static_cast<double>(parts - 1);
  auto place = [&](double value) {
    return std::fmax((value - range.min) / range.width() * (last + 1), 0);
  };
  for (const Histogram::Bin &bin : histogram.getBins(range)) {
    double low = std::min(place(bin.min), last + 1),
           high = std::min(place(bin.max), last + 1);
    auto first = static_cast<size_t>(std::min(low, last));
    if (high <= low)
      counts[first] += bin.count;
    for (size_t i = first; high > low && static_cast<double>(i) < high; ++i) {
      auto edge = static_cast<double>(i);
      counts[i] += bin.count *
                   (std::min(high, edge + 1) - std::max(low, edge)) /
                   (high - low);
    }
  }
  return counts;
}

MINMAX_WIDEST_VECTORS
static std::array<double, 3> sumErrors(llvm::ArrayRef<float> values,
                                       Uniform params, int32_t *codes) {
  // A zero point is rounded, which moves the ends by up to half a step.
  float limit = params.scale * 0.51f;
  for (size_t i = 0; i < values.size(); ++i)
    codes[i] = params.quantize(values[i]);
  return sumInLanes<3>(values.size(), [&](size_t i) {
    float error = values[i] - params.dequantize(codes[i]);
    double square = isFinite(error) ? double{error} * error : 0;
    bool saturates = std::abs(error) > limit;
    return std::array{square, saturates ? square : 0, saturates ? 1.0 : 0.0};
  });
}

void RoundingStats::observe(llvm::ArrayRef<float> values) {
  count += static_cast<double>(values.size());
  std::vector<float> column;
  std::vector<int32_t> codes;
  for (auto [channel, params] : llvm::enumerate(allParams)) {
    column.clear();
    for (size_t i = channel; allParams.size() > 1 && i < values.size();
         i += allParams.size())
      column.push_back(values[i]);
    llvm::ArrayRef<float> own =
        allParams.size() > 1 ? llvm::ArrayRef(column) : values;
    codes.resize(own.size());
    auto [all, beyond, number] = sumErrors(own, params, codes.data());
    noise += isFloat8 ? beyond : all;
    saturationNoise += beyond;
    saturated += number;
    if (isFloat8)
      continue;
    isUsed.resize(params.codes.span() + 1);
    uint8_t *flags = isUsed.data();
    int32_t lowest = params.codes.min;
    for (int32_t code : codes)
      flags[code - lowest] = 1;
  }
}

Range RoundingStats::getRange() const {
  Range all;
  for (Uniform params : allParams)
    all = all.join({params.dequantize(params.codes.min),
                    params.dequantize(params.codes.max)});
  return all;
}

} // namespace mlir::minmax
