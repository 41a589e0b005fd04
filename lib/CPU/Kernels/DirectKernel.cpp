// In a band of padded input rows, every window is a few runs of adjacent
// elements, which the tile reads in place: there is no im2col copy.

#include "ExcessProduct.h"
#include "Kernels.h"
#include "SparseProduct.h"

#include <numeric>

namespace mlir::minmax {
namespace {

class DirectKernel {
public:
  DirectKernel(KernelBuilder &kernel, const KernelPlan &plan,
               const Layer &layer, const Epilogue &epilogue);
  void emit();

private:
  Expr countInputRows(Expr outputRows) const {
    return (outputRows - 1) * layer.y.stride + layer.y.extent();
  }
  /// The packed weights of one column.
  int64_t depth() const {
    return layer.y.size * runs * microkernel.pad(runLength);
  }
  template <typename Packed, typename Weight, typename Sum>
  void packWeights(const std::vector<Weight> &plain,
                   const std::vector<Sum> &plainBias);
  void fillBand(Pointer band, Expr image, Expr top, Expr rows);
  SmallVector<Pointer> findWindows(const Band &band, Expr group,
                                   ArrayRef<Expr> pixels);
  Exprs multiply(const Tile &own, ArrayRef<Pointer> windows, Expr column,
                 Expr firstPixel);
  void emitPanel(const Band &band, Pointer buffer, Expr panel);

  KernelBuilder &k;
  const Layer &layer;
  const Epilogue &epilogue;
  std::optional<WeightSplit> split;
  std::optional<ExcessProduct> excess;
  const Microkernel &microkernel;
  Encoding encoding;
  Expr images, inputHeight, outputHeight, outputWidth, paddedWidth;
  int64_t groupChannels, groupFilters;
  Tile tile;
  /// A row of the filter is `runs` runs of `runLength` adjacent elements.
  int64_t runs, runLength;
  Pointer weights, bias;
  /// The last band also takes rows that are too few to make one of their own.
  int64_t bandHeight, leastHeight = 1;
  bool isSparse;
};

DirectKernel::DirectKernel(KernelBuilder &kernel, const KernelPlan &plan,
                           const Layer &layer, const Epilogue &epilogue)
    : k(kernel), layer(layer), epilogue(epilogue),
      microkernel(plan.tile.microkernel),
      encoding(k.b, microkernel, layer.zeroPoint),
      groupChannels(layer.channels / layer.groups),
      groupFilters(layer.filters / layer.groups), tile{plan.tile},
      runs(layer.countRuns()), runLength(layer.getRunLength()),
      bandHeight(plan.band), isSparse(plan.isSparse) {
  if (llvm::is_contained(llvm::make_pointer_range(k.isa.saturating),
                         &microkernel))
    split.emplace(layer, microkernel);
  if (layer.isPerPixel()) {
    // All pixels of all images form one column.
    images = paddedWidth = outputWidth = k.index(1);
    inputHeight = outputHeight = epilogue.getRowCount();
  } else {
    Exprs in = k.sizes(layer.input()), out = k.sizes(layer.result());
    images = out[0];
    inputHeight = in[1];
    outputHeight = out[1];
    outputWidth = out[2];
    paddedWidth = in[2] + (layer.x.low + layer.x.high);
  }
  int64_t leastPixels = 1;
  for (int64_t size : shapeOf(layer.result()).drop_back())
    leastPixels *= std::max<int64_t>(size, 1);
  if (layer.isPerPixel() && leastPixels >= tile.rows)
    leastHeight = tile.rows;

  // Weights that are used only a few times cost more to fetch than to widen.
  int64_t pixels = layer.countPixels();
  if (layer.isFloat())
    packWeights<float>(layer.readWeights<float>(), layer.readBias<float>());
  else if (microkernel.takesBytes() ||
           (ShapedType::isStatic(pixels) && pixels <= 2 * tile.rows))
    packWeights<int8_t>(split ? split->safe : layer.readWeights<int8_t>(),
                        layer.foldIntoBias(encoding.zero));
  else
    packWeights<int16_t>(layer.readWeights<int8_t>(),
                         layer.foldIntoBias(encoding.zero));
}

template <typename Packed, typename Weight, typename Sum>
void DirectKernel::packWeights(const std::vector<Weight> &plain,
                               const std::vector<Sum> &plainBias) {
  std::vector<Sum> packedBias;
  std::vector<Packed> packed;
  packed.reserve(layer.groups * llvm::alignTo(groupFilters, tile.lanes) *
                 depth());
  for (int64_t group = 0; group < layer.groups; ++group) {
    for (int64_t offset = 0; offset < groupFilters; offset += tile.columns()) {
      int64_t first = group * groupFilters + offset,
              count = groupFilters - offset;
      TileShape own = tile.narrowedTo(count);
      for (int64_t run = 0; run < layer.depth(); run += runLength)
        microkernel.packRhs(
            packed, own.columns(), count, runLength, [&](int64_t column) {
              return &plain[(first + column) * layer.depth() + run];
            });
      for (int64_t column = 0; column < own.columns(); ++column)
        packedBias.push_back(column < count ? plainBias[first + column] : 0);
    }
  }
  weights = k.constant(packed);
  bias = k.constant(packedBias);
}

void DirectKernel::fillBand(Pointer band, Expr image, Expr top, Expr rows) {
  int64_t channels = layer.channels;
  if (layer.isPerPixel())
    return encoding.copy(k, k.input(layer.input()) + top * channels, band,
                         rows * channels, channels);
  // Rows between the windows of a strided 1 by 1 filter are never read.
  copyBand(k, layer, encoding, band, paddedWidth, image, top * layer.y.stride,
           countInputRows(rows), layer.y.size == 1 ? layer.y.stride : 1);
}

SmallVector<Pointer> DirectKernel::findWindows(const Band &band, Expr group,
                                               ArrayRef<Expr> pixels) {
  int64_t columns = getStaticValue(outputWidth);
  bool isInOneRow = ShapedType::isStatic(columns) && columns % tile.rows == 0;
  SmallVector<Pointer> windows;
  for (Expr pixel : pixels) {
    if (isInOneRow && !windows.empty()) {
      windows.push_back(windows.back() + layer.x.stride * layer.channels);
      continue;
    }
    windows.push_back(band.start +
                      (band.findCorner(layer, pixel) * layer.channels +
                       group * groupChannels));
  }
  return windows;
}

/// `column` counts the packed columns before the panel.
Exprs DirectKernel::multiply(const Tile &own, ArrayRef<Pointer> windows,
                             Expr column, Expr firstPixel) {
  Pointer panel = weights + column * depth();
  int64_t length = microkernel.pad(runLength),
          columns = getStaticValue(outputWidth);
  // With few weights, the wait of the first tile is no matter.
  constexpr int64_t kFewWeights = 32768;
  std::optional<Prefetch> next;
  if (ShapedType::isStatic(columns) && layer.filters * depth() > kFewWeights)
    next = own.spreadPrefetch(panel + own.columns() * depth(), depth(),
                              firstPixel, bandHeight * columns);
  auto addRun = [&](Expr run, const Exprs &sums) {
    Expr offset = (run / runs * layer.y.dilation * paddedWidth +
                   run % runs * layer.x.dilation) *
                  layer.channels;
    SmallVector<Pointer> lhs;
    for (Pointer window : windows)
      lhs.push_back(window + offset);
    std::optional<Prefetch> share = next;
    if (share)
      share->start = share->start + run * (length * share->stride);
    return own.accumulate(k, sums, lhs, panel + run * (length * own.columns()),
                          k.index(runLength), share);
  };
  Exprs blocks = own.swapRowsAndBlocks(own.start(k, bias + column));
  return own.swapRowsAndBlocks(
      k.fold(k.index(0), k.index(layer.y.size * runs), 1, blocks, addRun));
}

void DirectKernel::emitPanel(const Band &band, Pointer buffer, Expr panel) {
  int64_t panels = llvm::divideCeilSigned(groupFilters, tile.columns());
  Expr group = layer.groups == 1 ? k.index(0) : panel / panels;
  Expr offset = (panel - group * panels) * tile.columns();
  Expr column = group * llvm::alignTo(groupFilters, tile.lanes) + offset;
  int64_t least =
      leastHeight * std::max<int64_t>(getStaticValue(outputWidth), 1);
  tile.withPanel(
      k, offset, k.index(groupFilters), [&](const Tile &own, Expr width) {
        Pointer excessSums =
            excess ? excess->multiply(band, offset, width) : Pointer();
        k.loop(k.index(0), band.outputPixels, tile.rows, [&](Expr first) {
          Exprs pixels = tile.listRows(first, band.outputPixels, least);
          Exprs sums =
              multiply(own, findWindows(band, group, pixels), column, first);
          for (int64_t i = 0; excess && i < own.rows * own.vectors; ++i)
            sums[i] = sums[i] +
                      (excessSums + (pixels[i / own.vectors] * tile.columns() +
                                     i % own.vectors * own.lanes))
                          .load(own.lanes);
          own.finish(k, sums, buffer, epilogue, band.firstPixel, pixels,
                     group * groupFilters + offset, width);
        });
      });
}

void DirectKernel::emit() {
  Pointer input = k.input(layer.input());
  bool isInPlace = encoding.matches(input) &&
                   runLength == microkernel.pad(runLength) &&
                   !layer.y.isPadded() && !layer.x.isPadded();
  Expr mostRows = k.index(bandHeight + leastHeight - 1);
  if (ShapedType::isStatic(getStaticValue(outputHeight)))
    mostRows = min(mostRows, outputHeight);
  Expr mostPixels = countInputRows(mostRows) * paddedWidth;
  // The spare elements are read by the last, padded step of a run.
  Pointer copy;
  if (!isInPlace)
    copy = k.scratch(encoding.element,
                     mostPixels * layer.channels + microkernel.pad(1));
  Pointer buffer =
      k.scratch(layer.accumulatorType(), k.index(tile.rows * tile.columns()));
  if (split && !split->excess.empty())
    excess.emplace(k, layer, *split, getStaticValue(mostRows), tile.columns());
  std::optional<SparseProduct> sparse;
  if (isSparse && getStaticValue(mostRows * outputWidth) > 0 &&
      getStaticValue(mostPixels) > 0)
    sparse.emplace(k, layer, tile, getStaticValue(mostPixels),
                   getStaticValue(mostRows * outputWidth));

  Expr bands = divideCeil(max(outputHeight - (leastHeight - 1), 0), bandHeight);
  int64_t panels =
      llvm::divideCeilSigned(groupFilters, tile.columns()) * layer.groups;
  int64_t together = sparse ? kSparsePanels : 1;
  k.forEachTask(
      images * bands, k.index(panels / together),
      [&](Expr task, Expr begin, Expr end) {
        Expr image = task / bands, top = task % bands * bandHeight;
        Expr left = outputHeight - top;
        Expr rows =
            select(left < bandHeight + leastHeight, left, k.index(bandHeight));
        Band band{isInPlace
                      ? input + (image * inputHeight + top * layer.y.stride) *
                                    paddedWidth * layer.channels
                      : copy,
                  paddedWidth,
                  countInputRows(rows) * paddedWidth,
                  outputWidth,
                  (image * outputHeight + top) * outputWidth,
                  rows * outputWidth};
        if (!isInPlace)
          fillBand(band.start, image, top, rows);
        if (excess)
          excess->readBand(band);
        auto dense = [&] {
          k.loop(begin * together, end * together, 1,
                 [&](Expr panel) { emitPanel(band, buffer, panel); });
        };
        if (!sparse)
          return dense();
        k.branch(
            sparse->isWorthIt(band),
            [&] { sparse->emit(band, begin, end, weights, bias, epilogue); },
            dense);
      });
}

} // namespace

void emitDirect(KernelBuilder &kernel, const KernelPlan &plan,
                const Layer &layer, const Epilogue &epilogue) {
  DirectKernel(kernel, plan, layer, epilogue).emit();
}

} // namespace mlir::minmax
