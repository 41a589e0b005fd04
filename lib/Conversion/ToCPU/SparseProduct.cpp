#include "SparseProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::minmax {

/// The weights of a chunk of channels stay in the first cache while all pixels
/// pass by.
static constexpr int64_t kChunk = 256, kDepth = 4, kSteps = kChunk / kDepth;

bool SparseProduct::suits(const Layer &layer, const Tile &tile) {
  auto skipsPixels = [](const WindowAxis &axis) {
    return axis.stride > axis.size;
  };
  // Only AVX-512 lists the steps quickly, and loads two vectors per cycle.
  return tile.dot.isLhsUnsigned && tile.lanes == 16 && tile.vectors == 4 &&
         layer.zeroPoint == INT8_MIN && layer.groups == 1 &&
         layer.channels % kChunk == 0 && layer.filters >= 256 &&
         layer.filters % (kPanels * tile.columns()) == 0 &&
         !skipsPixels(layer.y) && !skipsPixels(layer.x);
}

SparseProduct::SparseProduct(KernelBuilder &kernel, const Layer &layer,
                             const Tile &tile, int64_t inputPixels,
                             int64_t outputPixels)
    : k(kernel), layer(layer), tile(tile),
      chunksPerPixel(layer.channels / kChunk),
      columns(kPanels * tile.columns()), outputPixels(outputPixels),
      lists(k.scratch(k.b.getI8Type(),
                      k.index(inputPixels * chunksPerPixel * kSteps))),
      counts(
          k.scratch(k.b.getI32Type(), k.index(inputPixels * chunksPerPixel))),
      sums(k.scratch(k.b.getI32Type(), k.index(outputPixels * columns))) {}

Expr SparseProduct::findNonzero(Pointer steps) const {
  Expr lanes = steps.as(k.b.getI32Type()).load(tile.lanes);
  return lanes.emit<arith::CmpIOp>(arith::CmpIPredicate::ne, Value(lanes),
                                   Value(lanes.constant(0)));
}

static Expr countSet(Expr mask) {
  ImplicitLocOpBuilder &b = mask.getBuilder();
  Expr bits = reinterpret(mask, b.getIntegerType(widthOf(mask)));
  bits = bits.emit<arith::ExtUIOp>(b.getI64Type(), Value(bits));
  return bits.emit<math::CtPopOp>(Value(bits));
}

Expr SparseProduct::isWorthIt(const Band &band) {
  // A sample will do. Its stride is prime, so that it meets all channels.
  int64_t stride = 7 * tile.lanes * kDepth;
  Expr bytes = band.inputPixels * layer.channels;
  Expr nonzero = k.fold(
      k.index(0), bytes, stride, k.index(0),
      [&](Expr offset, const Exprs &count) {
        return Exprs{count[0] + countSet(findNonzero(band.start + offset))};
      })[0];
  // Padding adds to the band, but little to the work.
  Expr work =
      band.outputPixels * (layer.y.stride * layer.x.stride * layer.channels);
  constexpr int64_t kBreakEvenPercent = 65;
  return nonzero * (stride / tile.lanes * 100) < work * kBreakEvenPercent;
}

void SparseProduct::listSteps(const Band &band, Expr thread) {
  k.loop(band.inputPixels * chunksPerPixel, [&](Expr chunk) {
    Expr count = k.index(0);
    for (int64_t first = 0; first < kSteps; first += tile.lanes) {
      Expr mask = findNonzero(band.start + (chunk * kChunk + first * kDepth));
      Expr steps = countLanes(k.b, tile.lanes) + first;
      Expr packed(k.b,
                  LLVM::CallIntrinsicOp::create(
                      k.b, steps.getType(),
                      k.b.getStringAttr("llvm.experimental.vector.compress"),
                      ValueRange{steps, mask, steps})
                      .getResult(0));
      (lists[thread] + (chunk * kSteps + count)).store(packed);
      count = count + countSet(mask);
    }
    (counts[thread] + chunk).store(count);
  });
}

/// `chunk` counts through the channels of all taps. `weights` are its own in
/// the first panel, and `next` those of the chunk to come.
void SparseProduct::addChunk(const Band &band, Expr thread, Expr chunk,
                             Pointer weights, Pointer next) {
  int64_t panelSize = layer.depth() * tile.columns(),
          width = tile.lanes * kDepth;
  int64_t linesPerPixel = llvm::divideCeilSigned(
      kChunk * tile.columns() / kCacheLine, outputPixels);
  Expr tap = chunk / chunksPerPixel;
  Expr first = (tap / layer.x.size * layer.y.dilation * band.width +
                tap % layer.x.size * layer.x.dilation) *
                   chunksPerPixel +
               chunk % chunksPerPixel;
  k.loop(band.outputPixels, [&](Expr pixel) {
    for (int64_t line = 0; line < kPanels * linesPerPixel; ++line)
      (next + pixel * (linesPerPixel * kCacheLine) +
       (line % kPanels * panelSize + line / kPanels * kCacheLine))
          .prefetch();

    Expr source = band.findCorner(layer, pixel) * chunksPerPixel + first;
    Pointer own = sums[thread] + pixel * columns;
    Exprs before;
    for (int64_t column = 0; column < columns; column += tile.lanes)
      before.push_back((own + column).load(tile.lanes));
    Expr count = (counts[thread] + source).load().to(k.b.getI64Type());
    own.store(
        concat(k.fold(k.index(0), count, 1, before, [&](Expr i, Exprs after) {
          Expr step = (lists[thread] + (source * kSteps + i))
                          .load()
                          .to(k.b.getI64Type());
          Expr left = tile.dot.broadcast(
              band.start + (source * kChunk + step * kDepth), tile.lanes);
          Pointer right = weights + step * (tile.vectors * width);
          for (int64_t v = 0; v < kPanels * tile.vectors; ++v)
            after[v] = tile.dot.emit(after[v], left,
                                     (right + (v / tile.vectors * panelSize +
                                               v % tile.vectors * width))
                                         .load(width));
          return after;
        })));
  });
}

void SparseProduct::emit(const Band &band, Expr thread, Expr begin, Expr end,
                         Pointer weights, Pointer bias,
                         const Epilogue &epilogue) {
  listSteps(band, thread);
  int64_t chunks = layer.depth() / kChunk;
  auto locate = [&](Expr number) {
    return weights + (number / chunks * (layer.depth() * columns) +
                      number % chunks * (kChunk * tile.columns()));
  };
  k.loop(begin, end, 1, [&](Expr run) {
    Expr column = run * columns;
    k.loop(band.outputPixels, [&](Expr pixel) {
      (sums[thread] + pixel * columns).store((bias + column).load(columns));
    });
    k.loop(k.index(chunks), [&](Expr chunk) {
      Expr number = run * chunks + chunk;
      addChunk(band, thread, chunk, locate(number), locate(number + 1));
    });
    k.loop(band.outputPixels, [&](Expr pixel) {
      epilogue.emit(band.firstPixel + pixel, column, columns,
                    (sums[thread] + pixel * columns).load(columns));
    });
  });
}

} // namespace mlir::minmax
