#include "minmax/Numerics/RangeMethods.h"

#include "minmax/Numerics/Median.h"

#include "llvm/ADT/STLExtras.h"

namespace mlir::minmax {
namespace {

/// Sums over some of the values.
struct Moments {
  double count = 0, sum = 0, squares = 0;

  Moments operator-(Moments other) const {
    return {count - other.count, sum - other.sum, squares - other.squares};
  }
  double sumSquaresAbout(double centre) const {
    return squares - 2 * centre * sum + centre * centre * count;
  }
};

/// The magnitudes of the values of one sign, spread evenly within each bin.
class Side {
public:
  Side(llvm::ArrayRef<Histogram::Bin> all, bool isNegative) {
    for (const Histogram::Bin &bin : all)
      if (isNegative ? bin.min < 0 : bin.max > 0)
        bins.push_back(
            isNegative ? Histogram::Bin{{-bin.max, -bin.min}, bin.count} : bin);
    if (isNegative)
      std::reverse(bins.begin(), bins.end());
    before.emplace_back();
    for (const Histogram::Bin &bin : bins)
      before.push_back(add(before.back(), bin, bin.count));
  }

  Moments below(double limit) const {
    auto bin = llvm::partition_point(
        bins, [&](const Histogram::Bin &own) { return own.max <= limit; });
    Moments sums = before[bin - bins.begin()];
    if (bin == bins.end() || bin->min >= limit)
      return sums;
    return add(sums, {bin->min, limit},
               bin->count * (limit - bin->min) / bin->width());
  }
  Moments above(double limit) const { return before.back() - below(limit); }

  /// The squared error of rounding to multiples of `step`, up to `limit`.
  double estimateError(double step, double limit) const {
    Moments lost = below(std::min(step / 2, limit));
    return lost.squares + (below(limit) - lost).count * step * step / 12 +
           above(limit).sumSquaresAbout(limit);
  }

private:
  static Moments add(Moments sums, Range bin, double count) {
    double middle = (bin.min + bin.max) / 2;
    return {sums.count + count, sums.sum + count * middle,
            sums.squares +
                count * (middle * middle + bin.width() * bin.width() / 12)};
  }

  std::vector<Histogram::Bin> bins;
  std::vector<Moments> before;
};

struct Distribution {
  Range range;
  Side negative, positive;
  double count;

  double countAbove(double magnitude) const {
    return negative.above(magnitude).count + positive.above(magnitude).count;
  }
  Range cutAt(double magnitude) const {
    return range.clampedTo({-magnitude, magnitude});
  }
};

} // namespace

/// The least magnitude up to `most` that has at most `count` values above it.
static double findCut(llvm::function_ref<double(double)> countAbove,
                      double most, double count) {
  constexpr int kHalvings = 48;
  double low = 0;
  for (int i = 0; i < kHalvings; ++i) {
    double middle = (low + most) / 2;
    (countAbove(middle) <= count ? most : low) = middle;
  }
  return most;
}

static Range choosePercentile(const Distribution &d, const Scheme &scheme) {
  double dropped = d.count * (100 - scheme.percentile) / 100;
  if (!scheme.activations.hasZeroPoint())
    return d.cutAt(findCut([&](double cut) { return d.countAbove(cut); },
                           d.range.magnitude(), dropped));
  auto cutSide = [&](const Side &side, double most) {
    return findCut([&](double cut) { return side.above(cut).count; }, most,
                   dropped);
  };
  return {-cutSide(d.negative, -d.range.min), cutSide(d.positive, d.range.max)};
}

static Range chooseLeastError(const Distribution &d, Format format) {
  Range best = d.range;
  double least = HUGE_VAL;
  auto search = [&](llvm::function_ref<Range(double share)> propose) {
    constexpr int kPerOctave = 64, kOctaves = 16;
    for (int i = 0; i < kPerOctave * kOctaves; ++i) {
      Range range = propose(std::exp2(-static_cast<double>(i) / kPerOctave));
      double step = format.fit(range).scale;
      double error = d.negative.estimateError(step, -range.min) +
                     d.positive.estimateError(step, range.max);
      if (error < least) {
        least = error;
        best = range;
      }
    }
  };
  search([&](double share) { return d.cutAt(d.range.magnitude() * share); });
  for (int round = 0; round < 2 && format.hasZeroPoint(); ++round) {
    search([&](double share) { return Range{d.range.min * share, best.max}; });
    search([&](double share) { return Range{best.min, d.range.max * share}; });
  }
  return best;
}

/// A plain background gives each channel one value over and over. Only the
/// shortest cut keeps such spikes apart, so they would decide the search.
static std::vector<double> levelSpikes(llvm::ArrayRef<double> counts) {
  constexpr size_t kNeighbours = 32;
  constexpr double kSteepest = 2, kNoise = 16;
  std::vector<double> levelled = counts.vec();
  for (size_t i = kNeighbours; i < counts.size(); ++i) {
    double around = std::max(
        findMedian(counts.slice(i - kNeighbours, kNeighbours).vec()),
        findMedian(counts.drop_front(i).take_front(kNeighbours).vec()));
    levelled[i] = std::min(counts[i], kSteepest * around + kNoise);
  }
  return levelled;
}

static Range chooseLeastDivergence(const Distribution &d, Format format) {
  constexpr int64_t kBins = 2048;
  // Stands in for a level that only the folded tail reaches.
  constexpr double kFloor = 1e-4;
  bool isOneSided = format.hasZeroPoint() && d.range.min * d.range.max == 0;
  int64_t levels = int64_t{1} << (format.bits - (isOneSided ? 0 : 1));
  double width = d.range.magnitude() / kBins;
  auto xLogX = [](double x) { return x > 0 ? x * std::log(x) : 0; };

  std::vector<double> bins(kBins);
  for (auto [i, count] : llvm::enumerate(bins))
    count = d.countAbove(static_cast<double>(i) * width) -
            d.countAbove(static_cast<double>(i + 1) * width);
  // Running sums over the bins: of counts, of bins in use, of count * its log.
  std::vector<double> counts{0}, used{0}, entropy{0};
  for (double count : levelSpikes(bins)) {
    counts.push_back(counts.back() + count);
    used.push_back(used.back() + (count > kFloor ? 1 : 0));
    entropy.push_back(entropy.back() + xLogX(count));
  }
  double total = counts.back();

  int64_t best = kBins;
  double least = HUGE_VAL;
  for (int64_t cut = kBins; cut >= levels && counts[cut] > 0; --cut) {
    double last = counts[cut] - counts[cut - 1], tail = total - counts[cut];
    double divergence = entropy[cut - 1] + xLogX(last + tail) +
                        total * std::log(counts[cut] / total);
    for (int64_t level = 0; level < levels; ++level) {
      int64_t from = level * cut / levels, to = (level + 1) * cut / levels;
      double own = counts[to] - counts[from];
      double each = own / std::max(used[to] - used[from], 1.0);
      divergence -=
          (own + (to == cut ? tail : 0)) * std::log(std::max(each, kFloor));
    }
    if (divergence < least) {
      least = divergence;
      best = cut;
    }
  }
  return d.cutAt(static_cast<double>(best) * width);
}

Range chooseRange(Range range, const Histogram &histogram,
                  const Scheme &scheme) {
  std::vector<Histogram::Bin> bins = histogram.getBins(range);
  Distribution d{range.withZero(), {bins, true}, {bins, false}, 0};
  for (const Histogram::Bin &bin : bins)
    d.count += bin.count;
  Range chosen = range;
  if (scheme.rangeMethod == RangeMethod::Percentile)
    chosen = choosePercentile(d, scheme);
  else if (scheme.rangeMethod == RangeMethod::Kl &&
           scheme.activations.isInteger())
    chosen = chooseLeastDivergence(d, scheme.activations);
  else if (scheme.rangeMethod == RangeMethod::Mse &&
           scheme.activations.isInteger())
    chosen = chooseLeastError(d, scheme.activations);
  // A tensor that is nearly all zeros has nothing but outliers to say.
  return chosen.magnitude() > range.magnitude() * 0x1p-30
             ? range.clampedTo(chosen)
             : range;
}

} // namespace mlir::minmax
