#include "minmax/Numerics/ResultFidelity.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <format>

namespace mlir::minmax {

/// Fewer values than this say too little of their spread.
static constexpr double kLeastCount = 8;
/// Healthy models do worse in the narrower views, by up to this factor: 6 dB.
static constexpr double kAllowance = 4;
/// A quiet part has this much less energy than any index outside it, and this
/// share of the indices at least.
static constexpr double kGap = 16, kLeastPart = 1.0 / 16;

ResultFidelity::Accumulators &
ResultFidelity::Accumulators::operator+=(const Accumulators &other) {
  for (auto field :
       {&Accumulators::count, &Accumulators::total, &Accumulators::squares,
        &Accumulators::error, &Accumulators::noise})
    this->*field += other.*field;
  return *this;
}

double ResultFidelity::Accumulators::getSpread() const {
  double spread = count > 0 ? squares - total * total / count : 0;
  return spread > squares * 0x1p-40 ? spread : 0;
}

void ResultFidelity::observe(llvm::ArrayRef<float> reference,
                             llvm::ArrayRef<float> values,
                             llvm::ArrayRef<int64_t> shape) {
  if (reference.empty())
    return;
  if (shape.empty())
    return observe(reference, values, 1);
  ResultFidelity own;
  for (int64_t size : shape)
    own.axes.emplace_back(size);
  size_t length = shape.back();
  for (size_t first = 0; first < reference.size(); first += length) {
    Accumulators row;
    for (size_t i = 0; i < length; ++i) {
      double wanted = reference[first + i], error = values[first + i] - wanted;
      if (!std::isfinite(wanted))
        continue;
      Accumulators one{1, wanted, wanted * wanted, error, error * error};
      own.axes.back()[i] += one;
      row += one;
    }
    own.whole += row;
    if (row.count >= kLeastCount) {
      own.rowSignal += row.getSpread();
      own.rowNoise += row.noise - row.error * row.error / row.count;
    }
    size_t place = first / length;
    for (Axis &axis : llvm::reverse(llvm::drop_end(own.axes))) {
      axis[place % axis.size()] += row;
      place /= axis.size();
    }
  }
  // The first of several axes counts samples.
  if (shape.size() > 1)
    own.axes.front().clear();
  merge(own);
}

void ResultFidelity::merge(const ResultFidelity &other) {
  whole += other.whole;
  rowSignal += other.rowSignal;
  rowNoise += other.rowNoise;
  if (axes.empty()) {
    axes = other.axes;
    return;
  }
  for (auto [own, theirs] : llvm::zip(axes, other.axes)) {
    if (own.size() != theirs.size())
      own.clear();
    for (auto [sums, added] : llvm::zip(own, theirs))
      sums += added;
  }
}

static void consider(double noise, double signal, std::string view,
                     ResultFidelity::Verdict &worst) {
  if (double share = noise / signal; signal > 0 && share > worst.noiseShare)
    worst = {share, std::move(view)};
}

void ResultFidelity::checkAxis(const Axis &axis, size_t number,
                               Verdict &verdict) {
  // Each index that varies, as its signal and its noise.
  std::vector<std::pair<double, double>> indices;
  for (const Accumulators &sums : axis)
    if (double signal =
            sums.count >= kLeastCount / 2 ? sums.getSpread() : sums.squares;
        signal > 0)
      indices.emplace_back(signal, sums.noise);
  llvm::sort(indices);
  double signal = 0, noise = 0;
  for (size_t count = 1; count <= indices.size(); ++count) {
    signal += indices[count - 1].first;
    noise += indices[count - 1].second;
    if (count == indices.size())
      consider(noise / kAllowance, signal,
               std::format("without the offsets along axis {}", number),
               verdict);
    else if (indices[count].first > indices[count - 1].first * kGap &&
             static_cast<double>(count) >=
                 kLeastPart * static_cast<double>(indices.size()) &&
             axis.front().count >= kLeastCount / 2)
      consider(noise / kAllowance, signal,
               std::format("in the {} quietest of the {} places along axis {}",
                           count, axis.size(), number),
               verdict);
  }
}

ResultFidelity::Verdict ResultFidelity::getVerdict() const {
  Verdict verdict{
      Fidelity{.expected = whole.squares, .noise = whole.noise}.getNoiseShare(),
      ""};
  if (whole.count >= kLeastCount)
    consider(whole.noise - whole.error * whole.error / whole.count,
             whole.getSpread(), "without its offset", verdict);
  consider(rowNoise, rowSignal, "without the offset of each row", verdict);
  for (auto [number, axis] : llvm::enumerate(axes))
    checkAxis(axis, number, verdict);
  return verdict;
}

} // namespace mlir::minmax
