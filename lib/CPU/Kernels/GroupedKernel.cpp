// A linear layer whose weights stay narrow until they are in registers. With
// one row it is bound by memory, so it reads each byte once and in order.
//
// The weights are the microkernel's unsigned operand. They are stored plus an
// offset, which adds to their zero point.

#include "Kernels.h"
#include "Tile.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/StoredCodes.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Support/Parallel.h"

#include <numeric>

namespace mlir::minmax {
namespace {

constexpr int64_t kPrefetchDistance = 2048;

Expr widenFloat8(Expr bytes, Float8 type) {
  Builder &b = bytes.getBuilder();
  Expr bits = bytes.to(b.getI32Type());
  Expr value = reinterpret(((bits & INT8_MAX) << (23 - type.mantissaBits)) +
                               llvm::bit_cast<int32_t>(type.leastNormal / 2),
                           b.getF32Type());
  // That gave a subnormal a leading 1. No subnormal f32 arises, which is slow.
  value = min(value, (value + value) - type.leastNormal);
  return reinterpret(reinterpret(value, b.getI32Type()) + (bits & INT32_MIN),
                     b.getF32Type());
}

class GroupedKernel {
public:
  GroupedKernel(KernelBuilder &kernel, const KernelPlan &plan,
                GroupedLinearOp op, QuantizedWeights weights,
                const Epilogue &epilogue);
  void emit();

private:
  /// Rows of the input, with each group padded to whole loads of weights.
  struct Band {
    Pointer rows, sums;
    Expr top;
  };
  /// Where the parameters of one group of one panel start.
  struct Place {
    Expr group, columns;
  };

  void packWeights();
  template <typename T, typename Source>
  Pointer packParameters(const std::vector<Source> &values);
  void fillBand(const Band &band, Expr row);
  Expr loadInputParameter(Value tensor, Expr row, Expr group);
  Exprs loadWeights(Pointer bytes, Expr zeroPoints);
  Exprs multiply(const Tile &own, const Band &band, ArrayRef<Expr> rows,
                 Place place);
  void addGroup(const Tile &own, const Band &band, ArrayRef<Expr> rows,
                Place place, Pointer totals);

  KernelBuilder &k;
  GroupedLinearOp op;
  QuantizedWeights w;
  const Epilogue &epilogue;
  bool isFloat, hasNibbles, hasInputZeros;
  const Microkernel &microkernel;
  Tile tile;
  /// The rows of one task.
  int64_t height;
  int32_t offset;
  /// Steps of the reduction per load, and the padded size of a group.
  int64_t steps, span;
  Pointer codes, scales;
  std::optional<Pointer> zeroPoints, weightSums;
};

GroupedKernel::GroupedKernel(KernelBuilder &kernel, const KernelPlan &plan,
                             GroupedLinearOp op, QuantizedWeights weights,
                             const Epilogue &epilogue)
    : k(kernel), op(op), w(std::move(weights)), epilogue(epilogue),
      isFloat(isF32Tensor(op.getInput())), hasNibbles(w.format.bits <= 4),
      hasInputZeros(!isFloat &&
                    !matchPattern(op.getInputZeroPoint(), m_Zero())),
      microkernel(plan.tile.microkernel), tile{plan.tile}, height(plan.band),
      offset(hasNibbles                    ? 8
             : microkernel.isLhsUnsigned() ? -INT8_MIN
                                           : 0),
      steps(hasNibbles ? 2 : 1), span(static_cast<int64_t>(llvm::alignTo(
                                     w.groupSize, steps * microkernel.depth))) {
  w.codes = readCodes(op.getWeight());
  packWeights();
  scales = packParameters<float>(w.scales);
  if (w.hasZeroPoints() && w.format.isInteger())
    zeroPoints = packParameters<int8_t>(w.zeroPoints);
  if (hasInputZeros)
    weightSums = w.groupSize << (hasNibbles ? 4 : 8) <= -INT16_MIN
                     ? packParameters<int16_t>(w.sumGroups())
                     : packParameters<int32_t>(w.sumGroups());
}

/// As [panel][group][load][column][depth]. A byte of nibbles holds two steps.
void GroupedKernel::packWeights() {
  int64_t depth = w.depth(), groups = w.groups(), size = w.groupSize;
  std::vector<int8_t> packed(llvm::alignTo(w.rows(), tile.lanes) * groups *
                             span / steps);
  llvm::parallelFor(0, w.rows(), [&](size_t index) {
    auto row = static_cast<int64_t>(index);
    int64_t first = row / tile.columns() * tile.columns();
    int64_t stride =
        tile.narrowedTo(w.rows() - first).columns() * microkernel.depth;
    int8_t *to = &packed[first * groups * span / steps +
                         (row - first) * microkernel.depth];
    for (int64_t group = 0; group < groups; ++group) {
      const int8_t *from = &w.codes[row * depth + group * size];
      auto get = [&](int64_t i) { return i < size ? from[i] + offset : 0; };
      for (int64_t i = 0; i < span;
           i += steps * microkernel.depth, to += stride)
        for (int64_t j = 0; j < microkernel.depth; ++j)
          to[j] = static_cast<int8_t>(
              get(i + j) |
              (hasNibbles ? get(i + j + microkernel.depth) << 4 : 0));
    }
  });
  codes = k.constant(packed);
}

/// As [panel][group][column].
template <typename T, typename Source>
Pointer GroupedKernel::packParameters(const std::vector<Source> &values) {
  std::vector<T> packed;
  int64_t rows = w.rows(), groups = w.groups();
  for (int64_t first = 0; first < rows; first += tile.columns()) {
    int64_t end = first + tile.narrowedTo(rows - first).columns();
    for (int64_t group = 0; group < groups; ++group)
      for (int64_t row = first; row < end; ++row)
        packed.push_back(
            row < rows ? static_cast<T>(values[row * groups + group]) : 0);
  }
  return k.constant(packed);
}

void GroupedKernel::fillBand(const Band &band, Expr row) {
  k.loop(k.index(w.groups()), [&](Expr group) {
    Pointer from = k.input(op.getInput()) +
                   ((band.top + row) * w.depth() + group * w.groupSize);
    Expr index = row * w.groups() + group;
    Pointer to = band.rows + index * span;
    k.loopOverVectors(
        k.index(w.groupSize), k.isa.width(),
        [&](Expr i, int64_t width) { (to + i).store((from + i).load(width)); });
    if (span > w.groupSize)
      (to + w.groupSize).store(k.zeros(to.element, span - w.groupSize));
    if (isFloat)
      return;
    int64_t width = std::gcd(span, tile.lanes);
    Exprs sum = k.fold(
        k.index(0), k.index(span), width, k.zeros(k.b.getI32Type(), width),
        [&](Expr i, const Exprs &before) {
          return Exprs{before[0] + (to + i).load(width).to(k.b.getI32Type())};
        });
    (band.sums + index).store(reduceLanes(sum[0], [](Expr a, Expr b) {
      return a + b;
    }));
  });
}

Expr GroupedKernel::loadInputParameter(Value tensor, Expr row, Expr group) {
  if (TypedAttr value = getSplatValue(tensor))
    return splat({k.b, arith::ConstantOp::create(k.b, value)}, tile.lanes);
  int64_t columns = shapeOf(tensor).back();
  Pointer start = k.input(tensor) + group * (columns == 1 ? 0 : 1);
  if (llvm::any_of(shapeOf(tensor).drop_back(),
                   [](int64_t size) { return size != 1; }))
    start = start + row * columns;
  return splat(start.load(), tile.lanes);
}

/// One vector of operands for each step of a load. Floats are centred.
Exprs GroupedKernel::loadWeights(Pointer bytes, Expr zeroPoints) {
  Expr loaded = bytes.load(tile.lanes * microkernel.depth);
  if (w.format.isFloat8())
    return {widenFloat8(loaded, w.format.getFloat8())};
  Type type = isFloat ? k.b.getI32Type() : microkernel.getOperandType(k.b);
  Exprs parts{loaded.to(type)};
  if (hasNibbles) {
    // No processor shifts bytes, but it may as well shift whole lanes.
    Expr high = reinterpret(reinterpret(parts[0], k.b.getI32Type()) >> 4, type);
    parts = {parts[0] & 0xF, high & 0xF};
  }
  if (isFloat)
    for (Expr &part : parts)
      part = (part - zeroPoints).to(k.b.getF32Type());
  return parts;
}

/// The sums of one group of a tile, for integers without any zero point.
Exprs GroupedKernel::multiply(const Tile &own, const Band &band,
                              ArrayRef<Expr> rows, Place place) {
  Exprs zeros, sums;
  for (int64_t v = 0; v < own.vectors; ++v)
    zeros.push_back((zeroPoints
                         ? (*zeroPoints + (place.columns + v * own.lanes))
                               .loadWide(own.lanes)
                         : k.zeros(k.b.getI32Type(), own.lanes)) +
                    offset);
  SmallVector<Pointer> inputs;
  for (Expr row : rows) {
    Expr index = row * w.groups() + place.group;
    inputs.push_back(band.rows + index * span);
    for (Expr zero : zeros)
      sums.push_back(isFloat
                         ? k.zeros(k.b.getF32Type(), own.lanes)
                         : subtractZeroPoint(
                               zero.constant(0), zero,
                               splat((band.sums + index).load(), own.lanes)));
  }
  Pointer panel = codes + place.columns * (span / steps);
  auto load = [&](Expr position, Exprs next) {
    Pointer bytes = panel + position / steps * own.columns();
    SmallVector<Exprs> weights;
    for (int64_t v = 0; v < own.vectors; ++v) {
      Pointer vector = bytes + v * own.lanes * microkernel.depth;
      if (v * own.lanes * microkernel.depth % kCacheLine == 0)
        (vector + kPrefetchDistance).prefetch();
      weights.push_back(loadWeights(vector, zeros[v]));
    }
    for (int64_t step = 0; step < steps; step += microkernel.unroll) {
      for (int64_t row = 0; row < own.rows; ++row) {
        Exprs values;
        for (int64_t i = step; i < step + microkernel.unroll; ++i)
          values.push_back(microkernel.loadLhs(
              inputs[row] + (position + i * microkernel.depth), own.lanes));
        for (int64_t v = 0; v < own.vectors; ++v) {
          Expr &sum = next[row * own.vectors + v];
          sum = microkernel.emit(
              sum,
              concat(
                  ArrayRef<Expr>(weights[v]).slice(step, microkernel.unroll)),
              concat(values));
        }
      }
    }
    return next;
  };
  return k.fold(k.index(0), k.index(span), steps * microkernel.depth, sums,
                load);
}

void GroupedKernel::addGroup(const Tile &own, const Band &band,
                             ArrayRef<Expr> rows, Place place, Pointer totals) {
  Exprs sums = multiply(own, band, rows, place);
  for (auto [r, row] : llvm::enumerate(rows)) {
    auto loadInput = [&, at = band.top + row](Value tensor) {
      return loadInputParameter(tensor, at, place.group);
    };
    Expr scale = loadInput(op.getInputScale());
    for (int64_t v = 0; v < own.vectors; ++v) {
      Expr column = place.columns + v * own.lanes;
      auto index = static_cast<int64_t>(r) * own.vectors + v;
      Expr sum = sums[index];
      if (weightSums) {
        Expr zeroPoint = loadInput(op.getInputZeroPoint());
        sum = subtractZeroPoint(
            sum, zeroPoint,
            (*weightSums + column).load(own.lanes).to(k.b.getI32Type()));
      }
      Pointer total = totals + index * own.lanes;
      total.store(total.load(own.lanes) +
                  sum.to(k.b.getF32Type()) *
                      (scale * (scales + column).load(own.lanes)));
    }
  }
}

void GroupedKernel::emit() {
  Type operand = microkernel.getOperandType(k.b), f32 = k.b.getF32Type();
  Expr rowCount = epilogue.getRowCount();
  Pointer rows = k.scratch(operand, k.index(height * w.groups() * span));
  Pointer sums = k.scratch(k.b.getI32Type(), k.index(height * w.groups()));
  Pointer buffer = k.scratch(f32, k.index(tile.rows * tile.columns()));

  auto emitTile = [&](const Tile &own, const Band &band, Pointer totals,
                      ArrayRef<Expr> indices, Expr column, Expr width) {
    own.store(Exprs(own.rows * own.vectors, k.zeros(f32, own.lanes)), totals,
              own.columns());
    k.loop(k.index(w.groups()), [&](Expr group) {
      addGroup(own, band, indices,
               {group, column * w.groups() + group * own.columns()}, totals);
    });
    Exprs results;
    for (int64_t i = 0; i < own.rows * own.vectors; ++i)
      results.push_back((totals + i * own.lanes).load(own.lanes));
    own.finish(k, results, totals, epilogue, band.top, indices, column, width);
  };
  k.forEachTask(
      divideCeil(rowCount, height),
      k.index(llvm::divideCeilSigned(w.rows(), tile.columns())),
      [&](Expr task, Expr begin, Expr end) {
        Band band{rows, sums, task * height};
        Expr count = min(rowCount - band.top, height);
        k.loop(count, [&](Expr row) { fillBand(band, row); });
        k.loop(begin, end, 1, [&](Expr panel) {
          Expr column = panel * tile.columns();
          tile.withPanel(
              k, column, k.index(w.rows()), [&](const Tile &own, Expr width) {
                k.loop(k.index(0), count, tile.rows, [&](Expr first) {
                  emitTile(own, band, buffer, tile.listRows(first, count, 1),
                           column, width);
                });
              });
        });
      });
}

} // namespace

void emitGroupedLinear(KernelBuilder &kernel, const KernelPlan &plan,
                       GroupedLinearOp op, const Epilogue &epilogue) {
  if (std::optional<QuantizedWeights> weights = readParameters(op))
    GroupedKernel(kernel, plan, op, std::move(*weights), epilogue).emit();
}

} // namespace mlir::minmax
