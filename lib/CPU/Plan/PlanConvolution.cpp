// Chooses between the direct and the Winograd kernel, and sizes their tasks.

#include "Planner.h"
#include "WeightSplit.h"

#include <numeric>

namespace mlir::minmax {

const Microkernel *Planner::chooseSaturating(const Layer &layer) const {
  int64_t pixels = layer.countPixels();
  if (layer.isFloat() || !avoidsSaturation(layer.op) || pixels == 0)
    return nullptr;
  // Per output, in units of one product of the usual microkernel.
  constexpr double kPerExcess = 1.6, kPerFilter = 40, kPerInput = 3;
  auto depth = static_cast<double>(layer.channels),
       filters = static_cast<double>(layer.filters), least = depth;
  double waste = ShapedType::isDynamic(pixels)
                     ? 1
                     : static_cast<double>(roundUp(pixels, isa.bytes())) /
                           static_cast<double>(pixels);
  const Microkernel *best = nullptr;
  for (const Microkernel &microkernel : isa.saturating) {
    auto excess =
        static_cast<double>(WeightSplit(layer, microkernel).excess.size());
    double cost =
        static_cast<double>(microkernel.pad(layer.channels)) * microkernel.cost;
    if (excess > 0)
      cost += waste * (kPerFilter +
                       (excess * kPerExcess + depth * kPerInput) / filters);
    if (cost < least) {
      least = cost;
      best = &microkernel;
    }
  }
  return best;
}

/// Output rows per task, so that its input and output stay in cache while the
/// panels pass by.
int64_t Planner::chooseDirectBand(const Layer &layer, const TileShape &tile,
                                  bool isSplit) const {
  // The pixels of a layer that is per pixel form one column.
  int64_t rows = layer.countPixels(), columns = 1, paddedWidth = 1;
  if (!layer.isPerPixel()) {
    int64_t width = shapeOf(layer.input())[2];
    rows = shapeOf(layer.result())[1];
    columns = shapeOf(layer.result())[2];
    if (ShapedType::isDynamic(columns) || ShapedType::isDynamic(width) ||
        columns == 0)
      return 2;
    paddedWidth = width + layer.x.low + layer.x.high;
  }
  // A split keeps a second copy of the input.
  int64_t operandBytes = isSplit ? 2 : tile.microkernel.getOperandBytes();
  int64_t rowBytes =
      paddedWidth * layer.channels * operandBytes * layer.y.stride +
      columns * std::min<int64_t>(layer.filters, 256);
  // Each pass over the weights must do enough work to hide fetching them.
  constexpr int64_t kMinPixels = 48;
  int64_t band = std::max(isa.cacheBytes() / rowBytes,
                          llvm::divideCeilSigned(kMinPixels, columns));
  if (rows > 0) {
    int64_t bands = llvm::divideCeilSigned(rows, band),
            depth = layer.y.size * layer.countRuns() *
                    tile.microkernel.pad(layer.getRunLength());
    // Threads share out whichever is greater, the activations or the weights.
    if (bands > 1 || rows * columns * (layer.channels + layer.filters) >
                         layer.filters * depth)
      bands = roundUp(bands, threads);
    band = llvm::divideCeilSigned(rows, bands);
  }
  if (isSplit)
    return roundUp(band, isa.bytes());
  // Whole tiles, if that takes few more rows.
  int64_t step = tile.rows / std::gcd(tile.rows, columns);
  return layer.isPerPixel() || step <= band ? roundUp(band, step) : band;
}

KernelPlan Planner::planDirect(const Layer &layer) const {
  int64_t pixels = layer.countPixels(), filters = layer.filters / layer.groups;
  const Microkernel *saturating = chooseSaturating(layer);
  TileShape tile =
      saturating ? TileShape::choose(isa, *saturating, pixels, filters)
                 : chooseTile(layer.op, pixels, filters, layer.getRunLength());
  return {.algorithm = Algorithm::Direct,
          .isa = isa,
          .tile = tile,
          .band = chooseDirectBand(layer, tile, saturating != nullptr),
          .isSparse = allowsSparse(layer, tile)};
}

template <typename... Factors>
static double multiplyAll(Factors... factors) {
  return (static_cast<double>(factors) * ...);
}

/// Per image, as for `estimateWinogradCycles`.
static double estimateDirectCycles(const Layer &layer, const TileShape &tile) {
  double steps =
      multiplyAll(layer.depth()) / multiplyAll(tile.microkernel.depth);
  return addFetchCycles(
      tile.estimateCycles(layer.countPixels(), layer.filters) * steps,
      multiplyAll(layer.depth(), layer.filters,
                  tile.microkernel.getOperandBytes()),
      1);
}

/// The output is `height` by `width` patches.
static double estimateWinogradCycles(const Layer &layer, const KernelPlan &plan,
                                     int64_t height, int64_t width,
                                     int64_t threads) {
  const TileShape &tile = plan.tile;
  const Microkernel &microkernel = tile.microkernel;
  int64_t points = (plan.patch[0] + 2) * (plan.patch[1] + 2),
          bands = llvm::divideCeilSigned(height, plan.band);
  double products = 0;
  for (int64_t top = 0; top < height; top += plan.band)
    products += tile.estimateCycles(std::min(plan.band, height - top) * width,
                                    layer.filters);
  // Starting and storing a tile costs about as much as two steps.
  products *= multiplyAll(
      points, microkernel.pad(layer.channels) / microkernel.depth + 2);
  double transforms =
      multiplyAll(height, width, points, layer.channels + 2 * layer.filters) /
      multiplyAll(tile.lanes, 1.25);
  double patchBytes =
      multiplyAll(points, layer.channels, microkernel.getOperandBytes());
  double spill = multiplyAll(patchBytes, plan.band, width) >
                         multiplyAll(2, plan.isa.cacheBytes())
                     ? 1.1
                     : 1;
  int64_t tasks = bands * llvm::divideCeilSigned(layer.filters, tile.columns());
  double imbalance = multiplyAll(roundUp(tasks, threads)) / multiplyAll(tasks);
  return (addFetchCycles(products * spill,
                         multiplyAll(patchBytes, layer.filters), bands) +
          transforms) *
         imbalance;
}

std::optional<KernelPlan> Planner::planWinograd(const Layer &layer) const {
  std::optional<KernelPlan> best;
  if ((layer.isFloat() && hasExactFloats) || !allowsWinograd(isa, layer))
    return best;
  std::vector<Interval> sums =
      layer.isFloat() ? std::vector<Interval>() : layer.boundProducts();
  double leastCycles = estimateDirectCycles(
      layer, chooseTile(layer.op, layer.countPixels(), layer.filters,
                        layer.getRunLength()));
  constexpr std::array<int64_t, 2> kPatches[] = {
      {2, 2}, {2, 4}, {4, 2}, {4, 4}};
  constexpr int64_t kMaxPatchesPerTask = 64;
  // Larger patches would round floats worse than the direct method.
  for (auto patch : ArrayRef(kPatches).take_front(layer.isFloat() ? 1 : 4)) {
    int64_t height =
                llvm::divideCeilSigned(shapeOf(layer.result())[1], patch[0]),
            width =
                llvm::divideCeilSigned(shapeOf(layer.result())[2], patch[1]);
    for (int64_t band = 1;
         band <= height && (band - 1) * width < kMaxPatchesPerTask; ++band) {
      KernelPlan plan{Algorithm::Winograd, isa,
                      TileShape::choose(isa,
                                        layer.isFloat() ? isa.f32 : isa.int16,
                                        band * width, layer.filters),
                      band, patch};
      if (double cycles =
              estimateWinogradCycles(layer, plan, height, width, threads);
          cycles < leastCycles && isWinogradExact(patch, sums)) {
        leastCycles = cycles;
        best.emplace(plan);
      }
    }
  }
  return best;
}

} // namespace mlir::minmax
