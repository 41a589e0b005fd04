#include "SparseProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::minmax {

/// The weights of a chunk of channels stay in the first cache while all pixels
/// pass by.
static constexpr int64_t kDepth = 4, kSteps = kSparseChunk / kDepth;

SparseProduct::SparseProduct(KernelBuilder &kernel, const Layer &layer,
                             const Tile &tile, int64_t inputPixels,
                             int64_t outputPixels)
    : k(kernel), layer(layer), tile(tile),
      chunksPerPixel(layer.channels / kSparseChunk),
      columns(kSparsePanels * tile.columns()), outputPixels(outputPixels),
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

void SparseProduct::listSteps(const Band &band) {
  k.loop(band.inputPixels * chunksPerPixel, [&](Expr chunk) {
    Expr count = k.index(0);
    for (int64_t first = 0; first < kSteps; first += tile.lanes) {
      Expr mask =
          findNonzero(band.start + (chunk * kSparseChunk + first * kDepth));
      Expr steps = countLanes(k.b, tile.lanes) + first;
      Expr packed = callIntrinsic("experimental.vector.compress",
                                  steps.getType(), {steps, mask, steps});
      (lists + (chunk * kSteps + count)).store(packed);
      count = count + countSet(mask);
    }
    (counts + chunk).store(count);
  });
}

/// `chunk` counts through the channels of all taps. `weights` are its own in
/// the first panel, and `next` those of the chunk to come.
void SparseProduct::addChunk(const Band &band, Expr chunk, Pointer weights,
                             Pointer next) {
  int64_t panelSize = layer.depth() * tile.columns(),
          width = tile.lanes * kDepth;
  int64_t linesPerPixel = llvm::divideCeilSigned(
      kSparseChunk * tile.columns() / kCacheLine, outputPixels);
  Expr tap = chunk / chunksPerPixel;
  Expr first = (tap / layer.x.size * layer.y.dilation * band.width +
                tap % layer.x.size * layer.x.dilation) *
                   chunksPerPixel +
               chunk % chunksPerPixel;
  k.loop(band.outputPixels, [&](Expr pixel) {
    for (int64_t line = 0; line < kSparsePanels * linesPerPixel; ++line)
      (next + pixel * (linesPerPixel * kCacheLine) +
       (line % kSparsePanels * panelSize + line / kSparsePanels * kCacheLine))
          .prefetch();

    Expr source = band.findCorner(layer, pixel) * chunksPerPixel + first;
    Pointer own = sums + pixel * columns;
    Exprs before;
    for (int64_t column = 0; column < columns; column += tile.lanes)
      before.push_back((own + column).load(tile.lanes));
    Expr count = (counts + source).load().to(k.b.getI64Type());
    own.store(
        concat(k.fold(k.index(0), count, 1, before, [&](Expr i, Exprs after) {
          Expr step =
              (lists + (source * kSteps + i)).load().to(k.b.getI64Type());
          Expr left = tile.microkernel.loadLhs(
              band.start + (source * kSparseChunk + step * kDepth), tile.lanes);
          Pointer right = weights + step * (tile.vectors * width);
          for (int64_t v = 0; v < kSparsePanels * tile.vectors; ++v)
            after[v] =
                tile.microkernel.emit(after[v], left,
                                      (right + (v / tile.vectors * panelSize +
                                                v % tile.vectors * width))
                                          .load(width));
          return after;
        })));
  });
}

void SparseProduct::emit(const Band &band, Expr begin, Expr end,
                         Pointer weights, Pointer bias,
                         const Epilogue &epilogue) {
  listSteps(band);
  int64_t chunks = layer.depth() / kSparseChunk;
  auto locate = [&](Expr number) {
    return weights + (number / chunks * (layer.depth() * columns) +
                      number % chunks * (kSparseChunk * tile.columns()));
  };
  k.loop(begin, end, 1, [&](Expr run) {
    Expr column = run * columns;
    k.loop(band.outputPixels, [&](Expr pixel) {
      (sums + pixel * columns).store((bias + column).load(columns));
    });
    k.loop(k.index(chunks), [&](Expr chunk) {
      Expr number = run * chunks + chunk;
      addChunk(band, chunk, locate(number), locate(number + 1));
    });
    k.loop(band.outputPixels, [&](Expr pixel) {
      epilogue.emit(band.firstPixel + pixel, column, columns,
                    (sums + pixel * columns).load(columns));
    });
  });
}

} // namespace mlir::minmax
