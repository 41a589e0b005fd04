#include "Epilogue.h"

#include "minmax/Dialect/Arithmetic.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::minmax {

/// Whether `operand` spans all the result's axes from `first` on, or none.
static bool isUniformFrom(Value operand, Value result, size_t first) {
  bool spans = false, broadcasts = false;
  for (auto [own, full] : llvm::drop_begin(
           llvm::zip_equal(shapeOf(operand), shapeOf(result)), first)) {
    spans |= own != 1;
    broadcasts |= own == 1 && full != 1;
  }
  return !(spans && broadcasts);
}

Epilogue::Epilogue(KernelBuilder &kernel, const FusedGroup &group)
    : kernel(kernel), group(group), result(group.last->getResult(0)),
      sizes(kernel.sizes(result)), rowAxes(group.anchor ? sizes.size() - 1 : 0),
      output(kernel.output()) {
  for (Operation *op : group.pointwise) {
    if (auto table = dyn_cast<TableOp>(op))
      inputs[table] = kernel.constant(table.getTable().vec()) + -INT8_MIN;
    for (Value operand : op->getOperands()) {
      Operation *producer = operand.getDefiningOp();
      if ((producer && producer == group.anchor) || getSplatValue(operand) ||
          llvm::is_contained(group.pointwise, producer))
        continue;
      inputs[operand] = kernel.input(operand);
    }
  }
  while (llvm::any_of(inputs, [&](const auto &input) {
    return !isUniformFrom(input.first, result, rowAxes);
  }))
    ++rowAxes;
}

Expr Epilogue::getRowCount() const {
  return kernel.product(ArrayRef(sizes).take_front(rowAxes));
}

Expr Epilogue::getColumnCount() const {
  return kernel.product(ArrayRef(sizes).drop_front(rowAxes));
}

bool Epilogue::variesByColumn(Value operand) const {
  return llvm::any_of(shapeOf(operand).drop_front(rowAxes),
                      [](int64_t size) { return size != 1; });
}

Expr Epilogue::getRowOffset(Value operand, Expr row) const {
  Expr stride = variesByColumn(operand) ? getColumnCount() : kernel.index(1);
  if (shapeOf(operand).take_front(rowAxes) ==
      shapeOf(result).take_front(rowAxes))
    return row * stride;
  Expr offset = kernel.index(0);
  for (size_t axis = rowAxes; axis-- > 0; row = row / sizes[axis]) {
    if (shapeOf(operand)[axis] == 1)
      continue;
    offset = offset + row % sizes[axis] * stride;
    stride = stride * sizes[axis];
  }
  return offset;
}

Expr Epilogue::load(Value operand, Expr row, Expr column, int64_t width) const {
  ImplicitLocOpBuilder &b = kernel.b;
  if (TypedAttr value = getSplatValue(operand))
    return splat(widen({b, arith::ConstantOp::create(b, value)}), width);
  Pointer start = inputs.at(operand) + getRowOffset(operand, row);
  return variesByColumn(operand) ? widen((start + column).load(width))
                                 : splat(widen(start.load()), width);
}

/// Lane by lane, which beats the gather instruction on most processors.
static Expr lookUp(Pointer table, Expr codes, int64_t width) {
  Type index = codes.getBuilder().getI64Type();
  if (width == 1)
    return widen((table + codes.to(index)).load());
  SmallVector<Value> lanes;
  for (int64_t lane = 0; lane < width; ++lane)
    lanes.push_back(
        (table + codes.emit<vector::ExtractOp>(Value(codes), lane).to(index))
            .load());
  return widen(codes.emit<vector::FromElementsOp>(
      codes.withElement(table.element), lanes));
}

void Epilogue::emit(Expr row, Expr column, int64_t width, Expr anchor) const {
  DenseMap<Value, Expr> known;
  if (group.anchor)
    known[group.anchor->getResult(0)] = widen(anchor);
  for (Operation *op : group.pointwise) {
    Exprs operands;
    for (Value operand : op->getOperands()) {
      if (!known.contains(operand))
        known[operand] = load(operand, row, column, width);
      operands.push_back(known[operand]);
    }
    known[op->getResult(0)] =
        isa<TableOp>(op)
            ? lookUp(inputs.at(op->getResult(0)), operands[0], width)
            : emitPointwise(op, operands);
  }
  (output + (getRowOffset(result, row) + column)).store(known[result]);
}

} // namespace mlir::minmax
