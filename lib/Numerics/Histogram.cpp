#include "minmax/Numerics/Histogram.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

#include <numeric>

namespace mlir::minmax {

/// The bits of an f32 that do not tell bins apart.
static constexpr int kDroppedBits = 15;
static constexpr int kExponentBias = 127;

static void trim(std::vector<int64_t> &counts) {
  while (!counts.empty() && counts.back() == 0)
    counts.pop_back();
}

bool Histogram::isValid() const {
  auto isCount = [](int64_t count) {
    return count >= 0 && count < int64_t{1} << 48;
  };
  return exponent >= kMinExponent && exponent <= kMaxExponent &&
         isCount(zeros) && negative.size() <= kBins &&
         positive.size() <= kBins && llvm::all_of(negative, isCount) &&
         llvm::all_of(positive, isCount);
}

void Histogram::raiseTo(int higher) {
  if (higher <= exponent)
    return;
  for (std::vector<int64_t> *side : {&negative, &positive}) {
    side->insert(side->begin(),
                 static_cast<size_t>(higher - exponent) * kPerOctave, 0);
    if (side->size() > kBins) {
      zeros = std::accumulate(side->begin() + kBins, side->end(), zeros);
      side->resize(kBins);
    }
    trim(*side);
  }
  exponent = higher;
}

void Histogram::observe(llvm::ArrayRef<float> values) {
  constexpr int32_t kInfinity = 0x7F800000;
  int32_t greatest = 0;
  for (float value : values) {
    int32_t magnitude = llvm::bit_cast<int32_t>(value) & INT32_MAX;
    greatest = std::max(greatest, magnitude < kInfinity ? magnitude : 0);
  }
  raiseTo((greatest >> 23) - kExponentBias + 1);

  negative.resize(kBins + 1);
  positive.resize(kBins + 1);
  int64_t *sides[] = {positive.data(), negative.data()};
  int32_t first = (exponent + kExponentBias) * kPerOctave - 1;
  for (float value : values) {
    auto bits = llvm::bit_cast<uint32_t>(value);
    int32_t bin =
        first - static_cast<int32_t>((bits & INT32_MAX) >> kDroppedBits);
    if (bin >= 0)
      ++sides[bits >> 31][std::min<size_t>(bin, kBins)];
  }
  for (std::vector<int64_t> *side : {&negative, &positive}) {
    zeros += std::exchange(side->back(), 0);
    trim(*side);
  }
}

void Histogram::merge(const Histogram &other) {
  Histogram theirs = other;
  theirs.raiseTo(exponent);
  raiseTo(theirs.exponent);
  zeros += theirs.zeros;
  for (auto side : {&Histogram::negative, &Histogram::positive}) {
    std::vector<int64_t> &own = this->*side;
    own.resize(std::max(own.size(), (theirs.*side).size()));
    for (auto [sum, count] : llvm::zip(own, theirs.*side))
      sum += count;
  }
}

std::vector<Histogram::Bin> Histogram::getBins(Range range) const {
  auto getEdge = [&](size_t index) {
    double steps = 2.0 * kPerOctave - static_cast<double>(index % kPerOctave);
    return std::ldexp(steps / (2 * kPerOctave),
                      exponent - static_cast<int>(index / kPerOctave));
  };
  std::vector<Bin> bins;
  auto add = [&](Range own, int64_t count) {
    if (count != 0)
      bins.push_back(
          {own.clampedTo(range.withZero()), static_cast<double>(count)});
  };
  for (size_t i = 0; i < negative.size(); ++i)
    add({-getEdge(i), -getEdge(i + 1)}, negative[i]);
  add({0, 0}, zeros);
  for (size_t i = positive.size(); i-- > 0;)
    add({getEdge(i + 1), getEdge(i)}, positive[i]);
  return bins;
}

} // namespace mlir::minmax
