// A task copies one band of input rows to a padded buffer, widened and less the
// zero point. Every window is then a few runs of adjacent elements, which the
// tile reads in place: there is no im2col copy and no test for the border.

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
  void copyBand(Pointer band, Expr image, Expr top, Expr rows);
  Exprs multiply(Pointer band, Expr firstPixel, Expr pixels, Expr panel);

  KernelBuilder &k;
  const Layer &layer;
  const Epilogue &epilogue;
  Expr images, height, width, outputHeight, outputWidth, paddedWidth;
  Tile tile;
  int64_t groupChannels, groupFilters, panelsPerGroup;
  /// A row of the filter is `runs` runs of `runLength` adjacent elements.
  int64_t runs, runLength;
  Pointer input, weights, bias;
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
      runLength(groupChannels * layer.x.size / runs),
      input(k.input(layer.input())) {
  if (layer.isPerPixel()) {
    // All pixels of all images form one column.
    images = width = outputWidth = k.index(1);
    height = outputHeight = epilogue.getRowCount();
  } else {
    Exprs in = k.sizes(layer.input()), out = epilogue.getSizes();
    std::tie(images, height, width) = std::tie(in[0], in[1], in[2]);
    std::tie(outputHeight, outputWidth) = std::tie(out[1], out[2]);
  }
  paddedWidth = width + (layer.x.low + layer.x.high);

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
  return std::max<int64_t>(
      1, layer.isPerPixel() ? llvm::alignTo(band, tile.rows) : band);
}

void DirectKernel::copyBand(Pointer band, Expr image, Expr top, Expr rows) {
  int64_t channels = layer.channels;
  if (layer.isPerPixel())
    return copyCentred(k, input + top * channels, band, rows * channels,
                       layer.zeroPoint, channels);
  auto clear = [&](Pointer start, Expr pixels) {
    k.loopOverVectors(
        pixels * channels, 2,
        [&](Expr offset, int64_t lanes) {
          (start + offset).store(k.zeros(tile.operand, lanes));
        },
        channels);
  };
  // Rows between the windows of a strided 1 by 1 filter are never read.
  int64_t step = layer.y.size == 1 ? layer.y.stride : 1;
  k.loop(k.index(0), countInputRows(rows), step, [&](Expr row) {
    Expr y = top * layer.y.stride + row - layer.y.low;
    Expr none = k.index(0);
    Expr real = select(y < 0, none, select(y < height, width, none));
    Pointer to = band + row * paddedWidth * channels;
    clear(to, k.index(layer.x.low));
    to = to + layer.x.low * channels;
    copyCentred(k, input + (image * height + y) * width * channels, to,
                real * channels, layer.zeroPoint, channels);
    clear(to + real * channels, width - real + layer.x.high);
  });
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
  return k.fold(k.index(0), k.index(runCount), 1,
                tile.start(k, bias + panel * tile.columns()),
                [&](Expr run, const Exprs &sums) {
                  Expr offset = (run / runs * layer.y.dilation * paddedWidth +
                                 run % runs * layer.x.dilation) *
                                channels;
                  SmallVector<Pointer> lhs;
                  for (Pointer window : windows)
                    lhs.push_back(window + offset);
                  Pointer rhs =
                      weights + (panel * runCount + run) *
                                    (tile.pad(runLength) * tile.columns());
                  return tile.accumulate(k, sums, lhs, rhs, k.index(runLength));
                });
}

void DirectKernel::emit() {
  int64_t bandHeight = chooseBandHeight(), threads = k.target.threads;
  Expr bands = divideCeil(outputHeight, bandHeight);
  // With too few bands to go round, threads share the panels of each.
  int64_t bandCount = getStaticValue(bands * images);
  int64_t shares =
      ShapedType::isStatic(bandCount) && bandCount % threads == 0 ? 1 : threads;
  int64_t panels = panelsPerGroup * layer.groups;

  // The spare elements are read by the last, padded step of a run.
  constexpr int64_t kLine = 64;
  Expr bandSize = divideCeil(countInputRows(k.index(bandHeight)) * paddedWidth *
                                     layer.channels +
                                 tile.dot.depth,
                             kLine) *
                  kLine;
  int64_t bufferSize = llvm::alignTo(tile.rows * tile.columns(), kLine);
  Pointer bandMemory = k.scratch(tile.operand, bandSize * threads);
  Pointer bufferMemory = k.scratch(tile.sum, k.index(bufferSize * threads));

  k.loopInParallel(images * bands * shares, [&](Expr task, Expr thread) {
    Expr share = task % shares, image = task / shares / bands;
    Expr top = task / shares % bands * bandHeight;
    Expr rows = min(outputHeight - top, bandHeight),
         pixels = rows * outputWidth;
    Expr firstRow = (image * outputHeight + top) * outputWidth;
    Pointer band = bandMemory + thread * bandSize;
    copyBand(band, image, top, rows);

    k.loop(share * panels / shares, (share + 1) * panels / shares, 1,
           [&](Expr panel) {
             Expr offset = panel % panelsPerGroup * tile.columns();
             Expr firstFilter = panel / panelsPerGroup * groupFilters + offset;
             k.loop(k.index(0), pixels, tile.rows, [&](Expr pixel) {
               tile.finish(k, multiply(band, pixel, pixels, panel),
                           bufferMemory + thread * bufferSize, epilogue,
                           firstRow + pixel, pixels - pixel, firstFilter,
                           k.index(groupFilters) - offset, groupFilters);
             });
           });
  });
}

} // namespace

void emitDirectLayer(KernelBuilder &kernel, const Layer &layer,
                     const Epilogue &epilogue) {
  DirectKernel(kernel, layer, epilogue).emit();
}

} // namespace mlir::minmax
