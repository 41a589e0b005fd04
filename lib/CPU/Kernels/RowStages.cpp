#include "RowStages.h"

#include "Kernels.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::minmax {

/// Vectors run along the row, and their lanes are joined at its end.
static Expr reduceRow(KernelBuilder &k, const PoolSteps &pool, Pointer row,
                      Expr length) {
  // A maximum is much quicker if NaN is looked for apart.
  bool findsNaN = !pool.isSum && pool.identity.isFloat();
  auto join = [&](Expr lhs, Expr rhs) {
    return findsNaN ? max(lhs, rhs) : pool.join(lhs, rhs);
  };
  auto add = [&](Exprs state, Expr next) {
    state[0] = join(state[0], next);
    if (findsNaN)
      state[1] = next.emit<arith::OrIOp>(
          state[1],
          next.emit<arith::CmpFOp>(arith::CmpFPredicate::UNO, next, next));
    return state;
  };
  Expr whole = length / kRowSumParts * kRowSumParts;
  Expr identity = splat(pool.identity, kRowSumParts);
  Exprs state = k.fold(
      k.index(0), whole, kRowSumParts,
      {identity, k.zeros(k.b.getI1Type(), kRowSumParts)},
      [&](Expr i, const Exprs &before) {
        return add(before, pool.prepare((row + i).load(kRowSumParts)));
      },
      /*unrolled=*/16);
  if (getStaticValue(length - whole) != 0) {
    Expr mask = maskFirst(length - whole, kRowSumParts);
    state = add(state,
                select(mask, pool.prepare((row + whole).load(mask)), identity));
  }
  Expr total = reduceLanes(state[0], join);
  if (!findsNaN)
    return total;
  return select(
      total.emit<vector::ReductionOp>(vector::CombiningKind::OR, state[1]),
      total.constant(NAN), total);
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
  int64_t width = epilogue.getBestWidth();
  if (!anchor)
    return k.loopOverVectors(
        epilogue.getColumnCount(), width,
        [&](Expr column, int64_t count) { epilogue.emit(row, column, count); });

  auto lengthOf = [&](Value tensor) { return k.sizes(tensor).back(); };
  auto rowOf = [&](Value tensor) {
    return k.input(tensor) + row * k.getRowStride(tensor, lengthOf(tensor));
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

/// Each row of a local starts on a cache line.
static Expr padRow(Expr columns, Type element) {
  int64_t line = kCacheLine * 8 / element.getIntOrFloatBitWidth();
  return getStaticValue(columns) == 1 ? columns : roundUp(columns, line);
}

RowStages::RowStages(KernelBuilder &kernel, ArrayRef<FusedGroup> stages,
                     int64_t height)
    : k(kernel), stages(stages) {
  DenseSet<Operation *> ops;
  for (const FusedGroup &stage : stages)
    ops.insert_range(stage.getOps());
  for (const FusedGroup &stage : stages) {
    Expr columns = epilogues.emplace_back(k, stage).getColumnCount();
    Type element = getElementTypeOrSelf(stage.result());
    if (llvm::all_of(stage.last->getUsers(),
                     [&](Operation *user) { return ops.contains(user); }))
      locals[stage.result()] =
          k.scratch(element, padRow(columns, element) * height);
  }
}

void RowStages::emit(Expr first, Expr count, function_ref<void()> emitFront) {
  for (size_t i = 0; i < stages.size(); ++i) {
    if (auto local = locals.find(stages[i].result()); local != locals.end()) {
      Pointer start = local->second;
      Expr stride = padRow(epilogues[i].getColumnCount(), start.element);
      k.bind(local->first, start + first * stride * -1, stride);
    }
    if (i == 0 && emitFront)
      emitFront();
    else
      k.loop(count, [&](Expr row) {
        emitRow(k, stages[i].anchor, epilogues[i], first + row);
      });
  }
}

void emitRows(KernelBuilder &k, const KernelPlan &plan,
              ArrayRef<FusedGroup> groups) {
  int64_t height = plan.band;
  RowStages stages(k, groups, height);
  if (groups.size() == 1 && !groups.front().anchor)
    stages.front().lengthenRows();
  Expr rows = stages.front().getRowCount();
  k.forEachTask(divideCeil(rows, height), [&](Expr task) {
    stages.emit(task * height,
                height == 1 ? k.index(1) : min(rows - task * height, height));
  });
}

} // namespace mlir::minmax
