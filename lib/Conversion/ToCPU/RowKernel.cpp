// Softmax, norms and their like are several passes over each row. One kernel
// takes a few rows through all of them, so what lies between stays in cache.

#include "Kernels.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Evaluator.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::minmax {

/// Vectors run along the row, and their lanes are joined at its end.
static Expr reduceRow(KernelBuilder &k, const PoolSteps &pool, Pointer row,
                      Expr length) {
  Expr whole = length / kRowSumParts * kRowSumParts;
  Expr identity = splat(pool.identity, kRowSumParts);
  Expr parts = k.fold(
      k.index(0), whole, kRowSumParts, identity,
      [&](Expr i, const Exprs &sums) {
        return Exprs{
            pool.join(sums[0], pool.prepare((row + i).load(kRowSumParts)))};
      },
      /*unrolled=*/tune("RU", 16))[0];
  if (getStaticValue(length - whole) != 0) {
    Expr mask = maskFirst(length - whole, kRowSumParts);
    parts = pool.join(
        parts, select(mask, pool.prepare((row + whole).load(mask)), identity));
  }
  return reduceLanes(parts,
                     [&](Expr lhs, Expr rhs) { return pool.join(lhs, rhs); });
}

static void gatherRow(KernelBuilder &k, Pointer from, Pointer indices,
                      const Epilogue &epilogue, Expr row) {
  constexpr int64_t kAtOnce = 8;
  k.loopOverVectors(
      epilogue.getColumnCount(), kAtOnce, [&](Expr column, int64_t width) {
        for (int64_t i = 0; i < width; ++i) {
          Expr index = (indices + (column + i)).load().to(k.b.getI64Type());
          epilogue.emit(row, column + i, 1, (from + index).load());
        }
      });
}

static void emitRow(KernelBuilder &k, Operation *anchor,
                    const Epilogue &epilogue, Expr row) {
  int64_t width = k.target.isa.width();
  if (!anchor)
    return k.loopOverVectors(
        epilogue.getColumnCount(), width,
        [&](Expr column, int64_t count) { epilogue.emit(row, column, count); });

  auto lengthOf = [&](Value tensor) { return k.sizes(tensor).back(); };
  auto rowOf = [&](Value tensor) {
    return k.input(tensor) + row * lengthOf(tensor);
  };
  if (auto gather = dyn_cast<GatherOp>(anchor))
    return gatherRow(k, rowOf(gather.getInput()), k.input(gather.getIndices()),
                     epilogue, row);
  Expr start = k.index(0);
  if (!isa<tensor::ConcatOp>(anchor)) {
    Value input = anchor->getOperand(0);
    return epilogue.emit(
        row, start, 1,
        reduceRow(k, PoolSteps(k.b, anchor), rowOf(input), lengthOf(input)));
  }
  for (Value part : anchor->getOperands()) {
    k.loopOverVectors(lengthOf(part), width, [&](Expr column, int64_t count) {
      epilogue.emit(row, start + column, count,
                    (rowOf(part) + column).load(count));
    });
    start = start + lengthOf(part);
  }
}

/// Enough to hide the latency of a reduction, if they fit the first cache.
static int64_t chooseRowsPerTask(ArrayRef<FusedGroup> stages) {
  const int64_t kElements = tune("RE", 3072), kMostRows = tune("RM", 16);
  int64_t longest = 1;
  for (const FusedGroup &stage : stages)
    for (int64_t length : shapeOf(stage.result()).take_back())
      longest = std::max(longest,
                         ShapedType::isStatic(length) ? length : int64_t{512});
  return stages.size() == 1
             ? 1
             : std::clamp<int64_t>(kElements / longest, 1, kMostRows);
}

void emitRowStages(KernelBuilder &k, ArrayRef<FusedGroup> stages) {
  DenseSet<Operation *> ops;
  SmallVector<Epilogue> epilogues;
  for (const FusedGroup &stage : stages) {
    ops.insert_range(stage.getOps());
    epilogues.emplace_back(k, stage);
  }
  if (stages.size() == 1 && !stages.front().anchor)
    epilogues.front().lengthenRows();

  int64_t height = chooseRowsPerTask(stages);
  DenseMap<Value, ThreadLocal> locals;
  for (auto [stage, epilogue] : llvm::zip_equal(stages, epilogues))
    if (llvm::all_of(stage.last->getUsers(),
                     [&](Operation *user) { return ops.contains(user); }))
      locals[stage.result()] = k.scratch(getElementTypeOrSelf(stage.result()),
                                         epilogue.getColumnCount() * height);

  Expr rows = epilogues.front().getRowCount();
  k.loopInParallel(divideCeil(rows, height), [&](Expr task, Expr thread) {
    Expr first = task * height;
    for (size_t i = 0; i < stages.size(); ++i) {
      if (auto local = locals.find(stages[i].result()); local != locals.end())
        k.bind(local->first, local->second[thread] +
                                 first * epilogues[i].getColumnCount() * -1);
      k.loop(min(rows - first, height), [&](Expr row) {
        emitRow(k, stages[i].anchor, epilogues[i], first + row);
      });
    }
  });
}

} // namespace mlir::minmax
