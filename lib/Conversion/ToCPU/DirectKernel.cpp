// In a band of padded input rows, every window is a few runs of adjacent
// elements, which the tile reads in place: there is no im2col copy.

#include "Band.h"
#include "Kernels.h"
#include "Tile.h"

namespace mlir::minmax {
namespace {

class DirectKernel {
public:
  DirectKernel(KernelBuilder &kernel, const Layer &layer,
               const Epilogue &epilogue);
  void emit();

private:
  int64_t chooseBandHeight() const;
  Expr countInputRows(Expr outputRows) const {
    return (outputRows - 1) * layer.y.stride + layer.y.extent();
  }
  template <typename Packed, typename Weight, typename Sum>
  void packWeights();
  void fillBand(Pointer band, Expr image, Expr top, Expr rows);
  std::optional<Prefetch> prefetchNextPanel(Pointer current, Expr run,
                                            Expr firstPixel);
  Exprs multiply(Pointer band, Expr firstPixel, Expr pixels, Expr panel);

  KernelBuilder &k;
  const Layer &layer;
  const Epilogue &epilogue;
  Expr images, outputHeight, outputWidth, paddedWidth;
  Tile tile;
  int64_t groupChannels, groupFilters, panelsPerGroup;
  /// A row of the filter is `runs` runs of `runLength` adjacent elements.
  int64_t runs, runLength;
  Pointer weights, bias;
  int64_t bandHeight;
};

int64_t countPixels(const Layer &layer) {
  ArrayRef<int64_t> shape = shapeOf(layer.result()).drop_back();
  if (!layer.isPerPixel())
    shape = shape.drop_front();
  return ShapedType::isDynamicShape(shape) ? ShapedType::kDynamic
                                           : countElements(shape);
}

DirectKernel::DirectKernel(KernelBuilder &kernel, const Layer &layer,
                           const Epilogue &epilogue)
    : k(kernel), layer(layer), epilogue(epilogue),
      tile(Tile::choose(k.target.isa, layer.sumType(), countPixels(layer),
                        layer.filters / layer.groups)),
      groupChannels(layer.channels / layer.groups),
      groupFilters(layer.filters / layer.groups),
      panelsPerGroup(llvm::divideCeilSigned(groupFilters, tile.columns())),
      runs(layer.groups == 1 && layer.x.dilation == 1 ? 1 : layer.x.size),
      runLength(groupChannels * layer.x.size / runs) {
  if (layer.isPerPixel()) {
    // All pixels of all images form one column.
    images = paddedWidth = outputWidth = k.index(1);
    outputHeight = epilogue.getRowCount();
  } else {
    images = epilogue.getSizes()[0];
    outputHeight = epilogue.getSizes()[1];
    outputWidth = epilogue.getSizes()[2];
    paddedWidth = k.sizes(layer.input())[2] + (layer.x.low + layer.x.high);
  }
  bandHeight = chooseBandHeight();

  // Weights that are used only a few times cost more to fetch than to widen.
  int64_t pixels = countPixels(layer);
  if (layer.isFloat())
    packWeights<float, float, float>();
  else if (ShapedType::isStatic(pixels) && pixels <= 2 * tile.rows)
    packWeights<int8_t, int8_t, int32_t>();
  else
    packWeights<int16_t, int8_t, int32_t>();
}

template <typename Packed, typename Weight, typename Sum>
void DirectKernel::packWeights() {
  std::vector<Weight> plain = layer.readWeights<Weight>();
  std::vector<Sum> plainBias = layer.readBias<Sum>(), packedBias;
  std::vector<Packed> packed;
  int64_t depth = layer.depth();
  for (int64_t group = 0; group < layer.groups; ++group) {
    for (int64_t offset = 0; offset < groupFilters; offset += tile.columns()) {
      int64_t first = group * groupFilters + offset,
              count = groupFilters - offset;
      for (int64_t run = 0; run < depth; run += runLength)
        tile.appendPanel(packed, count, runLength,
                         [&](int64_t column, int64_t i) {
                           return plain[(first + column) * depth + run + i];
                         });
      for (int64_t column = 0; column < tile.columns(); ++column)
        packedBias.push_back(column < count ? plainBias[first + column] : 0);
    }
  }
  weights = k.constant(packed);
  bias = k.constant(packedBias);
}

/// Output rows per task, so that its input and output stay in cache while the
/// panels pass by.
int64_t DirectKernel::chooseBandHeight() const {
  int64_t columns = getStaticValue(outputWidth),
          rows = getStaticValue(outputHeight);
  if (ShapedType::isDynamic(columns))
    return 2;
  int64_t operandBytes = tile.operand.getIntOrFloatBitWidth() / 8;
  int64_t rowBytes = getStaticValue(paddedWidth) * layer.channels *
                         operandBytes * layer.y.stride +
                     columns * std::min<int64_t>(layer.filters, 256);
  // Each pass over the weights must do enough work to hide fetching them.
  constexpr int64_t kMinPixels = 48;
  int64_t band = std::max(kCacheBytes / rowBytes,
                          llvm::divideCeilSigned(kMinPixels, columns));
  if (ShapedType::isStatic(rows)) {
    int64_t bands = llvm::divideCeilSigned(rows, band);
    if (bands > 1)
      bands = static_cast<int64_t>(llvm::alignTo(bands, k.target.threads));
    band = llvm::divideCeilSigned(rows, std::max<int64_t>(bands, 1));
  }
  int64_t step = layer.isPerPixel() ? tile.rows : 1;
  return std::max<int64_t>(1, llvm::divideCeilSigned(band, step) * step);
}

void DirectKernel::fillBand(Pointer band, Expr image, Expr top, Expr rows) {
  int64_t channels = layer.channels;
  if (layer.isPerPixel())
    return copyCentred(k, k.input(layer.input()) + top * channels, band,
                       rows * channels, layer.zeroPoint, channels);
  // Rows between the windows of a strided 1 by 1 filter are never read.
  copyBand(k, layer, band, paddedWidth, image, top * layer.y.stride,
           countInputRows(rows), layer.y.size == 1 ? layer.y.stride : 1);
}

std::optional<Prefetch>
DirectKernel::prefetchNextPanel(Pointer current, Expr run, Expr firstPixel) {
  // With many rows, the wait of the first tile is no matter.
  constexpr int64_t kFewTiles = 40;
  int64_t columns = getStaticValue(outputWidth);
  if (ShapedType::isDynamic(columns) ||
      bandHeight * columns > kFewTiles * tile.rows)
    return std::nullopt;
  int64_t length = tile.pad(runLength), total = layer.y.size * runs * length;
  Pointer next = current + (k.index(total) - run * length) * tile.columns();
  Prefetch share =
      tile.spreadPrefetch(next, total, firstPixel, bandHeight * columns);
  return Prefetch{share.start + run * (length * share.stride), share.stride};
}

Exprs DirectKernel::multiply(Pointer band, Expr firstPixel, Expr pixels,
                             Expr panel) {
  int64_t channels = layer.channels;
  SmallVector<Pointer> windows;
  for (int64_t row = 0; row < tile.rows; ++row) {
    // Rows past the end repeat the last one, and are not stored.
    Expr pixel = min(firstPixel + row, pixels - 1);
    Expr corner = pixel / outputWidth * layer.y.stride * paddedWidth +
                  pixel % outputWidth * layer.x.stride;
    windows.push_back(
        band + (corner * channels + panel / panelsPerGroup * groupChannels));
  }
  int64_t runCount = layer.y.size * runs;
  return k.fold(
      k.index(0), k.index(runCount), 1,
      tile.start(k, bias + panel * tile.columns()),
      [&](Expr run, const Exprs &sums) {
        Expr offset = (run / runs * layer.y.dilation * paddedWidth +
                       run % runs * layer.x.dilation) *
                      channels;
        SmallVector<Pointer> lhs;
        for (Pointer window : windows)
          lhs.push_back(window + offset);
        Pointer rhs = weights + (panel * runCount + run) *
                                    (tile.pad(runLength) * tile.columns());
        return tile.accumulate(k, sums, lhs, rhs, k.index(runLength),
                               prefetchNextPanel(rhs, run, firstPixel));
      });
}

void DirectKernel::emit() {
  Expr bands = divideCeil(outputHeight, bandHeight);
  // The spare elements are read by the last, padded step of a run.
  ThreadLocal band =
      k.scratch(tile.operand, countInputRows(k.index(bandHeight)) *
                                      paddedWidth * layer.channels +
                                  tile.dot.depth);
  ThreadLocal buffer = k.scratch(tile.sum, k.index(tile.rows * tile.columns()));

  k.loopInParallel(
      images * bands, k.index(panelsPerGroup * layer.groups),
      [&](Expr task, Expr thread, Expr firstPanel, Expr endPanel) {
        Expr image = task / bands, top = task % bands * bandHeight;
        Expr rows = min(outputHeight - top, bandHeight),
             pixels = rows * outputWidth;
        Expr firstRow = (image * outputHeight + top) * outputWidth;
        fillBand(band[thread], image, top, rows);
        k.loop(firstPanel, endPanel, 1, [&](Expr panel) {
          Expr offset = panel % panelsPerGroup * tile.columns();
          Expr firstFilter = panel / panelsPerGroup * groupFilters + offset;
          k.loop(k.index(0), pixels, tile.rows, [&](Expr pixel) {
            tile.finish(k, multiply(band[thread], pixel, pixels, panel),
                        buffer[thread], epilogue, firstRow + pixel,
                        pixels - pixel, firstFilter,
                        k.index(groupFilters) - offset, groupFilters);
          });
        });
      });
}

} // namespace

double estimateDirectCycles(const InstructionSet &isa, const Layer &layer) {
  Tile tile =
      Tile::choose(isa, layer.sumType(), countPixels(layer), layer.filters);
  auto depth = static_cast<double>(layer.depth());
  return addFetchCycles(
      tile.estimateCycles(countPixels(layer), layer.filters) * depth /
          static_cast<double>(tile.dot.depth),
      depth * static_cast<double>(layer.filters * sizeof(int16_t)), 1);
}

void emitDirectLayer(KernelBuilder &kernel, const Layer &layer,
                     const Epilogue &epilogue) {
  DirectKernel(kernel, layer, epilogue).emit();
}

} // namespace mlir::minmax
