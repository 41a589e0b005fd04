#include "ExcessProduct.h"

#include "Kernels.h"

namespace mlir::minmax {

/// Interleaves four registers of bytes as AVX2 does best, each half on its own.
static Expr interleaveWithinHalves(ArrayRef<Expr> rows) {
  Builder &b = rows.front().getBuilder();
  auto unpack = [](Expr lhs, Expr rhs, int64_t upper) {
    int64_t width = widthOf(lhs), half = width / 2;
    return permute(concat({lhs, rhs}), width, [&](int64_t i) {
      return i % 2 * width + i / half * half + upper * half / 2 + i % half / 2;
    });
  };
  Exprs parts;
  for (int64_t upper : {0, 1}) {
    Expr lhs = reinterpret(unpack(rows[0], rows[1], upper), b.getI16Type());
    Expr rhs = reinterpret(unpack(rows[2], rows[3], upper), b.getI16Type());
    parts.append({unpack(lhs, rhs, 0), unpack(lhs, rhs, 1)});
  }
  return reinterpret(concat(parts), b.getI8Type());
}

ExcessProduct::ExcessProduct(KernelBuilder &kernel, const Layer &layer,
                             const WeightSplit &split, int64_t pixels,
                             int64_t columns)
    : k(kernel), channels(layer.channels), width(k.isa.bytes()),
      stride(roundUp(pixels, width)), columns(columns),
      starts(k.constant(split.starts)),
      inputs(k.scratch(k.b.getI8Type(), k.index(channels * stride))),
      byColumn(k.scratch(k.b.getI32Type(), k.index(columns * stride))),
      byPixel(k.scratch(k.b.getI32Type(), k.index(columns * stride))) {
  std::vector<int32_t> rows;
  std::vector<int8_t> values;
  for (Excess excess : split.excess) {
    rows.push_back(excess.index);
    values.push_back(excess.weight);
  }
  offsets = k.constant(rows);
  weights = k.constant(values);
}

void ExcessProduct::readBand(const Band &band) {
  transposeMatrix(k, band.start, k.index(channels), inputs, k.index(stride),
                  band.outputPixels, k.index(channels));
}

Pointer ExcessProduct::multiply(const Band &band, Expr first, Expr count) {
  const Microkernel &microkernel = k.isa.saturating.front();
  int64_t lanes = k.isa.lanes;
  auto load = [&](Pointer index) { return index.load().to(k.b.getI64Type()); };
  k.loop(count, [&](Expr column) {
    Expr begin = load(starts + (first + column)),
         end = load(starts + (first + column + 1));
    k.loop(k.index(0), band.outputPixels, width, [&](Expr pixel) {
      Exprs zeros(microkernel.depth, k.zeros(k.b.getI32Type(), lanes));
      Exprs sums =
          k.fold(begin, end, microkernel.depth, zeros, [&](Expr i, Exprs next) {
            Exprs rows;
            for (int64_t slot = 0; slot < microkernel.depth; ++slot)
              rows.push_back(
                  (inputs + (load(offsets + (i + slot)) * stride + pixel))
                      .load(width));
            Expr left = interleaveWithinHalves(rows);
            Expr right = microkernel.loadLhs(weights + i, lanes);
            for (int64_t part = 0; part < microkernel.depth; ++part)
              next[part] = microkernel.emit(
                  next[part], slice(left, part * width, width), right);
            return next;
          });
      (byColumn + (column * stride + pixel))
          .store(permute(concat(sums), width, [](int64_t i) {
            return i / 4 % 4 * 8 + i / 16 * 4 + i % 4;
          }));
    });
  });
  transposeMatrix(k, byColumn, k.index(stride), byPixel, k.index(columns),
                  k.index(columns), roundUp(band.outputPixels, lanes));
  return byPixel;
}

} // namespace mlir::minmax
