#include "minmax/Numerics/Weights.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Parallel.h"

#include <array>
#include <numeric>

namespace mlir::minmax {
using llvm::ArrayRef;

/// Calls `visit(group, first, count)` for each run of a row's adjacent weights
/// that share parameters. `group` and `first` count from the first row.
template <typename Visit>
static void forEachRun(const QuantizedWeights &w, int64_t row, Visit visit) {
  int64_t depth = w.depth(), groups = w.groups();
  int64_t columns = groups == 1 ? depth : w.shape.back(),
          size = groups == 1 ? depth : w.groupSize;
  for (int64_t tap = row * depth; tap < (row + 1) * depth; tap += columns)
    for (int64_t group = 0; group < groups; ++group)
      visit(row * groups + group, tap + group * size,
            std::min(size, columns - group * size));
}

bool QuantizedWeights::hasZeroPoints() const {
  return llvm::any_of(zeroPoints, [](int8_t zero) { return zero != 0; });
}

std::vector<float> QuantizedWeights::dequantize() const {
  std::array<float, 256> values{};
  for (auto [bits, value] : llvm::enumerate(values))
    value = format.isFloat8()
                ? format.getFloat8().decode(static_cast<uint8_t>(bits))
                : static_cast<float>(static_cast<int8_t>(bits));
  std::vector<float> reals(codes.size());
  for (int64_t row = 0; row < rows(); ++row)
    forEachRun(*this, row, [&](int64_t group, int64_t first, int64_t count) {
      for (int64_t i = first; i < first + count; ++i)
        reals[i] = (values[static_cast<uint8_t>(codes[i])] -
                    static_cast<float>(zeroPoints[group])) *
                   scales[group];
    });
  return reals;
}

std::vector<int32_t> QuantizedWeights::sumGroups() const {
  std::vector<int32_t> sums(scales.size());
  for (int64_t row = 0; row < rows(); ++row)
    forEachRun(*this, row, [&](int64_t group, int64_t first, int64_t count) {
      sums[group] += std::accumulate(&codes[first], &codes[first] + count, 0) -
                     zeroPoints[group] * static_cast<int32_t>(count);
    });
  return sums;
}

QuantizedWeights QuantizedWeights::regrouped(int64_t size) && {
  int64_t columns = shape.back(), count = (columns + size - 1) / size;
  if (size == groupSize && columns % size == 0)
    return std::move(*this);
  QuantizedWeights result{format, {rows(), count * size}, size, {}, {}, {}};
  for (int64_t row = 0; row < rows(); ++row) {
    for (int64_t group = 0; group < count; ++group) {
      int64_t old = row * groups() + group * size / groupSize;
      result.scales.push_back(scales[old]);
      result.zeroPoints.push_back(zeroPoints[old]);
    }
    llvm::append_range(result.codes,
                       ArrayRef<int8_t>(codes).slice(row * columns, columns));
    result.codes.resize((row + 1) * count * size, result.zeroPoints.back());
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Choosing parameters
//===----------------------------------------------------------------------===//

static double measureError(ArrayRef<float> weights, Uniform params) {
  double sum = 0;
  for (float weight : weights) {
    double error = double{weight} - params.dequantize(params.quantize(weight));
    sum += error * error;
  }
  return sum;
}

/// SSZ: takes turns at fitting the parameters to the codes, by least squares,
/// and the codes to the parameters.
static Uniform refine(ArrayRef<float> weights, Uniform best, bool movesZero) {
  constexpr int kMaxRounds = 50;
  double leastError = measureError(weights, best);
  double scale = best.scale, zero = best.zeroPoint;
  double low = best.codes.min, high = best.codes.max;
  for (int round = 0; round < kMaxRounds; ++round) {
    double cross = 0, squares = 0, codes = 0, reals = 0, inverse = 1 / scale;
    for (double weight : weights) {
      constexpr double kRounder = 0x1.8p52;
      double code =
          (std::clamp(weight * inverse + zero, low, high) + kRounder) -
          kRounder;
      cross += weight * (code - zero);
      squares += (code - zero) * (code - zero);
      codes += code;
      reals += weight;
    }
    scale = cross / squares;
    if (!(scale >= kMinScale))
      break;
    if (movesZero)
      zero = std::clamp((codes - reals / scale) /
                            static_cast<double>(weights.size()),
                        low, high);
    Uniform next{static_cast<float>(scale),
                 static_cast<int32_t>(std::nearbyint(zero)), best.codes};
    double error = measureError(weights, next);
    if (!(error < leastError))
      break;
    leastError = error;
    best = next;
  }
  return best;
}

static Uniform choose(ArrayRef<float> weights, const WeightScheme &scheme) {
  Uniform params = scheme.format.fit(Range::of(weights));
  return scheme.usesSsz && scheme.format.isInteger()
             ? refine(weights, params, scheme.format.hasZeroPoint())
             : params;
}

/// Rounds some taps of each channel the other way, those nearest to a tie,
/// until the errors sum to half a step at most. Neighbouring inputs are alike,
/// so that sum is most of what the filter gets wrong.
static void balanceTaps(const HostTensor &weights, QuantizedWeights &w,
                        int64_t row) {
  int64_t columns = w.shape.back(), depth = w.depth();
  Codes codes = w.format.getCodes();
  std::vector<float> errors(depth / columns);
  for (int64_t column = 0; column < columns; ++column) {
    int64_t group = row * w.groups() + column / w.groupSize,
            first = row * depth + column;
    float sum = 0, inverse = 1 / w.scales[group];
    for (auto [tap, error] : llvm::enumerate(errors)) {
      size_t place = first + tap * columns;
      sum += error = weights.values[place] * inverse -
                     static_cast<float>(w.codes[place] - w.zeroPoints[group]);
    }
    int direction = sum > 0 ? 1 : -1;
    auto getExcess = [&](float error) {
      return error * static_cast<float>(direction);
    };
    for (float left = std::abs(sum); left > 0.5f;) {
      auto worst = std::ranges::max_element(errors, {}, getExcess);
      if (!(getExcess(std::exchange(*worst, 0)) > 0))
        break;
      int8_t &code = w.codes[first + (worst - errors.begin()) * columns];
      if (code == (direction > 0 ? codes.max : codes.min))
        continue;
      code = static_cast<int8_t>(code + direction);
      --left;
    }
  }
}

static void roundRow(const HostTensor &weights, QuantizedWeights &w,
                     int64_t row) {
  forEachRun(w, row, [&](int64_t group, int64_t first, int64_t count) {
    Uniform params{w.scales[group], w.zeroPoints[group], w.format.getCodes()};
    const float *from = &weights.values[first];
    int8_t *to = &w.codes[first];
    if (w.format.isInteger())
      std::transform(from, from + count, to, [params](float weight) {
        return static_cast<int8_t>(params.quantize(weight));
      });
    else
      std::transform(from, from + count, to,
                     [type = w.format.getFloat8(),
                      inverse = params.inverseScale()](float weight) {
                       return static_cast<int8_t>(
                           type.encode(weight * inverse));
                     });
  });
  if (w.isBalanced && w.depth() > w.shape.back())
    balanceTaps(weights, w, row);
}

QuantizedWeights quantizeWeights(const HostTensor &weights,
                                 const WeightScheme &scheme) {
  QuantizedWeights w{scheme.format,
                     weights.shape,
                     weights.shape.back(),
                     {},
                     {},
                     {},
                     scheme.isBalanced && scheme.format.isInteger()};
  if (scheme.granularity == Granularity::Group)
    w.groupSize = std::min(w.groupSize, scheme.groupSize);
  w.codes.resize(weights.values.size());
  w.scales.resize(w.rows() * w.groups());
  w.zeroPoints.resize(w.scales.size());
  std::optional<Uniform> shared;
  if (scheme.granularity == Granularity::Tensor)
    shared = choose(weights.values, scheme);

  int64_t groups = w.groups();
  bool isScattered = groups > 1 && w.depth() != w.shape.back();
  llvm::parallelFor(0, w.rows(), [&](size_t index) {
    auto row = static_cast<int64_t>(index);
    auto record = [&](int64_t group, ArrayRef<float> members) {
      Uniform params = shared ? *shared : choose(members, scheme);
      w.scales[group] = params.scale;
      w.zeroPoints[group] = static_cast<int8_t>(params.zeroPoint);
    };
    std::vector<std::vector<float>> gathered(isScattered ? groups : 0);
    forEachRun(w, row, [&](int64_t group, int64_t first, int64_t count) {
      ArrayRef<float> run(&weights.values[first], count);
      if (isScattered)
        llvm::append_range(gathered[group % groups], run);
      else
        record(group, run);
    });
    for (auto [group, members] : llvm::enumerate(gathered))
      record(row * groups + static_cast<int64_t>(group), members);
    roundRow(weights, w, row);
  });
  return w;
}

//===----------------------------------------------------------------------===//
// Biases
//===----------------------------------------------------------------------===//

std::vector<int32_t> quantizeBias(ArrayRef<float> bias, Uniform input,
                                  const HostTensor &weights,
                                  QuantizedWeights &quantized,
                                  ArrayRef<float> addendSteps) {
  constexpr double kInt32Max = std::numeric_limits<int32_t>::max();
  int64_t depth = quantized.depth();
  std::vector<int32_t> codes;
  for (int64_t row = 0; row < quantized.rows(); ++row) {
    float &scale = quantized.scales[row];
    auto widenTo = [&](double wider) {
      scale = static_cast<float>(
          std::min<double>(wider, std::numeric_limits<float>::max()));
      roundRow(weights, quantized, row);
    };
    double inInputSteps = double{bias[row]} / input.scale;
    auto getCode = [&] {
      return std::clamp(std::nearbyint(inInputSteps / scale), -kInt32Max,
                        kInt32Max);
    };
    auto boundSum = [&] {
      int32_t sum = 0, zero = quantized.zeroPoints[row];
      for (int8_t code : ArrayRef<int8_t>(&quantized.codes[row * depth], depth))
        sum += std::abs(code - zero);
      return static_cast<double>(sum) * input.codes.span() +
             std::abs(getCode()) +
             (addendSteps.empty() ? 0 : kMaxAddendRatio * kInt8Codes.span());
    };
    // A bias that overflows dwarfs the products, so little is lost by leaving
    // it 23 bits, which the one-instruction rescale can take.
    if (std::abs(inInputSteps) / scale > kInt32Max)
      widenTo(std::abs(inInputSteps) * 0x1p-23);
    while (boundSum() > kInt32Max)
      widenTo(scale * 1.25f);
    if (double step =
            addendSteps.empty() ? 0 : addendSteps[row] / double{input.scale};
        step >= scale)
      widenTo(step /
              std::min<double>(std::floor(step / scale), kMaxAddendRatio));
    codes.push_back(static_cast<int32_t>(getCode()));
  }
  return codes;
}

void correctBias(llvm::MutableArrayRef<float> bias, ArrayRef<float> means,
                 const HostTensor &weights, const QuantizedWeights &quantized) {
  std::vector<float> rounded = quantized.dequantize();
  size_t columns = weights.shape.back(), depth = quantized.depth();
  size_t rowsPerGroup = bias.size() / (means.size() / columns);
  for (auto [row, value] : llvm::enumerate(bias)) {
    const float *mean = &means[row / rowsPerGroup * columns];
    double lost = 0;
    for (size_t tap = row * depth; tap < (row + 1) * depth; tap += columns)
      for (size_t i = 0; i < columns; ++i)
        lost += (double{weights.values[tap + i]} - rounded[tap + i]) * mean[i];
    value += static_cast<float>(lost);
  }
}

std::vector<int32_t> foldZeroPoint(ArrayRef<int8_t> weights,
                                   std::vector<int32_t> bias,
                                   int32_t zeroPoint) {
  size_t depth = weights.size() / std::max<size_t>(bias.size(), 1);
  const int8_t *row = weights.data();
  for (int32_t &value : bias) {
    int64_t sum = std::accumulate(row, row + depth, 0);
    value = static_cast<int32_t>(value - sum * zeroPoint);
    row += depth;
  }
  return bias;
}

} // namespace mlir::minmax
