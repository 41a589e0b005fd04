#include "minmax/Numerics/Observer.h"

#include "WidestVectors.h"

#include "llvm/ADT/STLExtras.h"

namespace mlir::minmax {

std::vector<float> Channels::getMagnitudes() const {
  std::vector<float> magnitudes(size());
  for (auto [magnitude, low, high] :
       llvm::zip_equal(magnitudes, lowest, highest))
    magnitude = std::max(std::abs(low), std::abs(high));
  return magnitudes;
}

Channels Channels::transformed(llvm::ArrayRef<float> factors,
                               llvm::ArrayRef<int32_t> sources) const {
  Channels result;
  for (auto field : {&Channels::lowest, &Channels::highest, &Channels::means})
    if (!(this->*field).empty())
      for (int32_t source : sources)
        (result.*field).push_back((this->*field)[source] * factors[source]);
  return result;
}

MINMAX_WIDEST_VECTORS
static void widenChannels(float *__restrict lowest, float *__restrict highest,
                          size_t count, llvm::ArrayRef<float> values) {
  for (const float *row = values.begin(); row + count <= values.end();
       row += count) {
    for (size_t i = 0; i < count; ++i) {
      lowest[i] = row[i] < lowest[i] ? row[i] : lowest[i];
      highest[i] = row[i] > highest[i] ? row[i] : highest[i];
    }
  }
}

MINMAX_WIDEST_VECTORS
static void addChannels(double *__restrict sums, size_t count,
                        llvm::ArrayRef<float> values) {
  constexpr double kRounder = 0x1.8p32;
  for (const float *row = values.begin(); row + count <= values.end();
       row += count) {
    for (size_t i = 0; i < count; ++i) {
      float value = std::abs(row[i]) < HUGE_VALF ? row[i] : 0;
      sums[i] += (value + kRounder) - kRounder;
    }
  }
}

void ChannelObserver::observe(llvm::ArrayRef<float> values) {
  widenChannels(lowest.data(), highest.data(), lowest.size(), values);
  if (sums.empty())
    return;
  addChannels(sums.data(), sums.size(), values);
  rows += static_cast<int64_t>(values.size() / sums.size());
}

void ChannelObserver::merge(const ChannelObserver &other) {
  // Calls of one function may give a tensor to layers of different widths.
  if (lowest.size() < other.lowest.size()) {
    *this = other;
  } else if (!lowest.empty() && lowest.size() == other.lowest.size()) {
    for (llvm::ArrayRef<float> ends :
         {llvm::ArrayRef<float>(other.lowest), {other.highest}})
      widenChannels(lowest.data(), highest.data(), lowest.size(), ends);
    for (auto [sum, theirs] : llvm::zip(sums, other.sums))
      sum += theirs;
    rows += other.rows;
  }
}

Channels ChannelObserver::summarize() const {
  Channels channels{lowest, highest, {}};
  if (rows > 0)
    for (double sum : sums)
      channels.means.push_back(
          static_cast<float>(sum / static_cast<double>(rows)));
  return channels;
}

void TensorObserver::merge(const TensorObserver &other) {
  range = range.join(other.range);
  sawNaN |= other.sawNaN;
  channels.merge(other.channels);
  if (histogram && other.histogram)
    histogram->merge(*other.histogram);
  else if (other.histogram)
    histogram = other.histogram;
}

} // namespace mlir::minmax
