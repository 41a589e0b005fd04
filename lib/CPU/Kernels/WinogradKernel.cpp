// Winograd's convolution for 3 by 3 filters, in exact integers. A patch of 4 by
// 4 outputs takes 36 multiplies per channel pair instead of 144.
//
// The transforms are scaled to have no fractions, and the products wrap in 32
// bits. That leaves `gain * sum` modulo 2^32, from which the sum is recovered
// because the weights confine it to a short enough interval.
//
// Float models take patches of 2 by 2 only, which round no worse than the
// direct method.

#include "Band.h"
#include "Kernels.h"
#include "Tile.h"

namespace mlir::minmax {
namespace {

/// F(`outputs`, 3) along one axis.
struct Transform {
  int64_t outputs;

  /// One row per point. No row grows a weight more than 12-fold, and no point
  /// an input more than 10-fold, so in two dimensions both still fit i16.
  ArrayRef<std::array<int, 3>> filter;
  Exprs (*input)(ArrayRef<Expr>);
  Exprs (*output)(ArrayRef<Expr>);

  int64_t points() const { return outputs + 2; }
};

constexpr std::array<int, 3> kFilter2[] = {
    {2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}};
constexpr std::array<int, 3> kFilter4[] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                           {1, 2, 4}, {1, -2, 4},   {0, 0, 12}};

const Transform kTransforms[] = {
    {2, kFilter2,
     [](ArrayRef<Expr> d) {
       return Exprs{d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
     },
     [](ArrayRef<Expr> m) {
       return Exprs{m[0] + m[1] + m[2], m[1] - m[2] - m[3]};
     }},
    {4, kFilter4,
     [](ArrayRef<Expr> d) {
       Expr evenOne = d[4] - d[2] * 4, oddOne = d[3] - d[1] * 4;
       Expr evenTwo = d[4] - d[2], oddTwo = (d[3] - d[1]) * 2;
       return Exprs{(d[0] - d[2]) * 4 + evenTwo,
                    evenOne + oddOne,
                    evenOne - oddOne,
                    evenTwo + oddTwo,
                    evenTwo - oddTwo,
                    d[5] - d[3] - oddTwo * 2};
     },
     [](ArrayRef<Expr> m) {
       Expr evenOne = m[1] + m[2], oddOne = m[1] - m[2];
       Expr evenTwo = m[3] + m[4], oddTwo = m[3] - m[4];
       return Exprs{m[0] + evenOne + evenTwo, oddOne + oddTwo * 2,
                    evenOne + evenTwo * 4, oddOne + oddTwo * 8 + m[5] * 2};
     }},
};

/// How the output falls into patches.
struct Patches {
  Patches(const KernelPlan &plan, ArrayRef<int64_t> shape)
      : y(kTransforms[plan.patch[0] / 4]), x(kTransforms[plan.patch[1] / 4]),
        height(llvm::divideCeilSigned(shape[1], y.outputs)),
        width(llvm::divideCeilSigned(shape[2], x.outputs)),
        bandHeight(std::min(plan.band, height)),
        shift(getWinogradShift(plan.patch)) {}

  int64_t points() const { return y.points() * x.points(); }

  const Transform &y, &x;
  /// In patches: the output, and the rows of it that one task takes.
  int64_t height, width, bandHeight;
  int shift;
};

class WinogradKernel {
public:
  WinogradKernel(KernelBuilder &kernel, const KernelPlan &plan,
                 const Layer &layer, const Epilogue &epilogue)
      : k(kernel), layer(layer), epilogue(epilogue),
        patching(plan, shapeOf(layer.result())), tile{plan.tile},
        depth(tile.microkernel.pad(layer.channels)),
        panels(llvm::divideCeilSigned(layer.filters, tile.columns())),
        paddedWidth(patching.width * patching.x.outputs + 2),
        rows(static_cast<int64_t>(
            llvm::alignTo(patching.bandHeight * patching.width, tile.rows))),
        // The extra line keeps the points of a patch out of one cache set.
        inputStride(rows * depth + 32), sumStride(rows * tile.columns() + 16) {
    if (layer.isFloat()) {
      packWeights<float, float>();
      std::vector<float> bias = layer.readBias<float>();
      bias.resize(panels * tile.columns());
      floorsWithBias = k.constant(bias);
    } else {
      packWeights<int16_t, int8_t>();
      packOffsets();
    }
  }

  void emit();

private:
  template <typename Packed, typename Weight>
  void packWeights();
  void packOffsets();
  void transformInputs(Pointer band, Expr patches, Pointer inputs);
  void multiply(Pointer inputs, Expr patches, Expr panel, Pointer sums);
  void transformOutputs(Pointer sums, Expr panel, Pointer pixels);
  void finishPatch(Pointer pixels, Expr image, Expr top, Expr left, Expr panel);

  KernelBuilder &k;
  const Layer &layer;
  const Epilogue &epilogue;
  Patches patching;
  Tile tile;
  int64_t depth, panels, paddedWidth, rows;
  /// From one point's matrix to the next, before and after the products.
  int64_t inputStride, sumStride;
  Pointer weights, scaledFloors, floorsWithBias;
};

/// As [panel][point], each a panel over the channels.
template <typename Packed, typename Weight>
void WinogradKernel::packWeights() {
  std::vector<Weight> plain = layer.readWeights<Weight>();
  int64_t channels = layer.channels;
  std::vector<Packed> packed, point(tile.columns() * channels);
  packed.reserve(panels * patching.points() * depth * tile.columns());
  for (int64_t first = 0; first < layer.filters; first += tile.columns()) {
    int64_t count = std::min(tile.columns(), layer.filters - first);
    for (const auto &down : patching.y.filter) {
      for (const auto &across : patching.x.filter) {
        llvm::fill(point, 0);
        for (int64_t column = 0; column < count; ++column) {
          Packed *to = &point[column * channels];
          for (int64_t tap = 0; tap < 9; ++tap) {
            auto factor = static_cast<Packed>(down[tap / 3] * across[tap % 3]);
            const Weight *from =
                &plain[((first + column) * 9 + tap) * channels];
            for (int64_t c = 0; c < channels && factor != 0; ++c)
              to[c] = static_cast<Packed>(to[c] + factor * from[c]);
          }
        }
        tile.microkernel.packRhs(
            packed, tile.columns(), count, channels,
            [&](int64_t column) { return &point[column * channels]; });
      }
    }
  }
  weights = k.constant(packed);
}

void WinogradKernel::packOffsets() {
  std::vector<Interval> intervals = layer.boundProducts();
  std::vector<int32_t> scaled(panels * tile.columns()), withBias(scaled.size());
  for (auto [filter, bias] : llvm::enumerate(layer.readBias<int32_t>())) {
    int64_t floor = intervals[filter].min;
    scaled[filter] =
        static_cast<int32_t>(floor * (int64_t{1} << patching.shift));
    withBias[filter] = static_cast<int32_t>(floor + bias);
  }
  scaledFloors = k.constant(scaled);
  floorsWithBias = k.constant(withBias);
}

/// Applies `down` to each column of a matrix, then `across` to each row.
void transformMatrix(int64_t height, int64_t width,
                     Exprs (*down)(ArrayRef<Expr>),
                     Exprs (*across)(ArrayRef<Expr>),
                     function_ref<Expr(int64_t, int64_t)> load,
                     function_ref<void(int64_t, int64_t, Expr)> store) {
  SmallVector<Exprs> columns;
  for (int64_t x = 0; x < width; ++x) {
    Exprs column;
    for (int64_t y = 0; y < height; ++y)
      column.push_back(load(y, x));
    columns.push_back(down(column));
  }
  for (int64_t y = 0; y < static_cast<int64_t>(columns[0].size()); ++y) {
    Exprs row(llvm::map_range(columns,
                              [&](const Exprs &column) { return column[y]; }));
    for (auto [x, value] : llvm::enumerate(across(row)))
      store(y, static_cast<int64_t>(x), value);
  }
}

void WinogradKernel::transformInputs(Pointer band, Expr patches,
                                     Pointer inputs) {
  int64_t channels = layer.channels,
          width = tile.microkernel.depth * tile.lanes;
  k.loop(patches, [&](Expr patch) {
    Pointer corner =
        band + (patch / patching.width * patching.y.outputs * paddedWidth +
                patch % patching.width * patching.x.outputs) *
                   channels;
    // The last vector overlaps the one before it rather than run over the end.
    k.loop(k.index(0), k.index(channels), width, [&](Expr unclipped) {
      Expr c =
          channels % width == 0 ? unclipped : min(unclipped, channels - width);
      transformMatrix(
          patching.y.points(), patching.x.points(), patching.y.input,
          patching.x.input,
          [&](int64_t y, int64_t x) {
            return (corner + c + (y * paddedWidth + x) * channels).load(width);
          },
          [&](int64_t y, int64_t x, Expr value) {
            (inputs + (patch * depth + c) +
             (y * patching.x.points() + x) * inputStride)
                .store(value);
          });
    });
  });
}

void WinogradKernel::multiply(Pointer inputs, Expr patches, Expr panel,
                              Pointer sums) {
  int64_t panelSize = depth * tile.columns();
  k.loop(k.index(patching.points()), [&](Expr point) {
    Pointer rhs = weights + (panel * patching.points() + point) * panelSize;
    k.loop(k.index(0), patches, tile.rows, [&](Expr patch) {
      SmallVector<Pointer> lhs;
      for (int64_t row = 0; row < tile.rows; ++row)
        lhs.push_back(inputs + (point * inputStride + patch * depth) +
                      row * depth);
      Prefetch next = tile.spreadPrefetch(rhs + panelSize, depth, patch, rows);
      tile.store(
          tile.accumulate(k, tile.start(k), lhs, rhs, k.index(depth), next),
          sums + (point * sumStride + patch * tile.columns()), tile.columns());
    });
  });
}

/// From the points of one patch to its pixels, as [y][x][column].
void WinogradKernel::transformOutputs(Pointer sums, Expr panel,
                                      Pointer pixels) {
  APInt odd(32, getWinogradGain(patching.y.outputs) *
                        getWinogradGain(patching.x.outputs) >>
                    patching.shift);
  int64_t inverse = odd.multiplicativeInverse().getSExtValue();
  k.loop(k.index(0), k.index(tile.columns()), tile.lanes, [&](Expr column) {
    Expr filter = panel * tile.columns() + column;
    Expr scaledFloor =
        layer.isFloat() ? Expr() : (scaledFloors + filter).load(tile.lanes);
    Expr floorWithBias = (floorsWithBias + filter).load(tile.lanes);
    transformMatrix(
        patching.y.points(), patching.x.points(), patching.y.output,
        patching.x.output,
        [&](int64_t y, int64_t x) {
          return (sums + column + (y * patching.x.points() + x) * sumStride)
              .load(tile.lanes);
        },
        [&](int64_t y, int64_t x, Expr scaled) {
          Expr aboveFloor = layer.isFloat()
                                ? scaled * std::ldexp(1, -patching.shift)
                                : scaled.emit<arith::ShRUIOp>(
                                      scaled * inverse - scaledFloor,
                                      scaled.constant(patching.shift));
          (pixels + column + (y * patching.x.outputs + x) * tile.columns())
              .store(aboveFloor + floorWithBias);
        });
  });
}

void WinogradKernel::finishPatch(Pointer pixels, Expr image, Expr top,
                                 Expr left, Expr panel) {
  Expr height = k.sizes(layer.result())[1], width = k.sizes(layer.result())[2];
  Expr firstFilter = panel * tile.columns();
  tile.withPanel(
      k, firstFilter, k.index(layer.filters), [&](const Tile &, Expr filters) {
        int64_t count = getStaticValue(filters);
        k.loop(min(height - top, patching.y.outputs), [&](Expr y) {
          k.loop(min(width - left, patching.x.outputs), [&](Expr x) {
            epilogue.emit(
                (image * height + top + y) * width + left + x, firstFilter,
                count,
                (pixels + (y * patching.x.outputs + x) * tile.columns())
                    .load(count));
          });
        });
      });
}

void WinogradKernel::emit() {
  Expr images = k.sizes(layer.result())[0];
  int64_t bands = llvm::divideCeilSigned(patching.height, patching.bandHeight);
  // The input may reach further than the windows do.
  paddedWidth = std::max(paddedWidth, layer.x.low + shapeOf(layer.input())[2]);
  Pointer band =
      k.scratch(tile.microkernel.getOperandType(k.b),
                k.index((patching.bandHeight * patching.y.outputs + 2) *
                        paddedWidth * layer.channels));
  Pointer inputs = k.scratch(tile.microkernel.getOperandType(k.b),
                             k.index(patching.points() * inputStride));
  Pointer sums = k.scratch(layer.accumulatorType(),
                           k.index(patching.points() * sumStride));
  Pointer pixels = k.scratch(
      layer.accumulatorType(),
      k.index(patching.y.outputs * patching.x.outputs * tile.columns()));

  k.forEachTask(
      images * bands, k.index(panels),
      [&](Expr task, Expr firstPanel, Expr endPanel) {
        Expr image = task / bands, top = task % bands * patching.bandHeight;
        Expr patchRows =
            min(k.index(patching.height) - top, patching.bandHeight);
        Expr patches = patchRows * patching.width;
        copyBand(k, layer, Encoding(k.b, tile.microkernel, layer.zeroPoint),
                 band, k.index(paddedWidth), image, top * patching.y.outputs,
                 patchRows * patching.y.outputs + 2);
        transformInputs(band, patches, inputs);
        k.loop(firstPanel, endPanel, 1, [&](Expr panel) {
          multiply(inputs, patches, panel, sums);
          k.loop(patches, [&](Expr patch) {
            transformOutputs(sums + patch * tile.columns(), panel, pixels);
            finishPatch(pixels, image,
                        (top + patch / patching.width) * patching.y.outputs,
                        patch % patching.width * patching.x.outputs, panel);
          });
        });
      });
}

} // namespace

void emitWinograd(KernelBuilder &kernel, const KernelPlan &plan,
                  const Layer &layer, const Epilogue &epilogue) {
  WinogradKernel(kernel, plan, layer, epilogue).emit();
}

} // namespace mlir::minmax
