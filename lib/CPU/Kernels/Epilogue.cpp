#include "Epilogue.h"

#include "Codes.h"

#include "minmax/Dialect/Arithmetic.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::minmax {

Epilogue::Epilogue(KernelBuilder &kernel, const FusedGroup &group)
    : kernel(kernel), group(group),
      columnAxes(shapeOf(group.result()).empty() ? 0 : 1) {
  for (Operation *op : group.pointwise)
    if (auto table = dyn_cast<TableOp>(op))
      tables[op] = kernel.constant(table.getTable().vec());
}

bool Epilogue::isOutside(Value operand) const {
  Operation *producer = operand.getDefiningOp();
  return !producer || (producer != group.anchor &&
                       !llvm::is_contained(group.pointwise, producer));
}

void Epilogue::lengthenRows() {
  if (llvm::any_of(group.pointwise, isReshape))
    return;
  ArrayRef<int64_t> shape = shapeOf(group.result());
  // An operand must span all the axes of a row, or none.
  auto fits = [&](Value operand) {
    ArrayRef<int64_t> own = shapeOf(operand).take_back(columnAxes + 1);
    return own == shape.take_back(columnAxes + 1) ||
           llvm::all_of(own, [](int64_t size) { return size == 1; });
  };
  // Threads need rows to share.
  constexpr int64_t kLongRow = 512;
  while (
      columnAxes < shape.size() &&
      getStaticValue(getColumnCount()) < kLongRow &&
      llvm::all_of(
          group.pointwise,
          [&](Operation *op) { return llvm::all_of(op->getOperands(), fits); }))
    ++columnAxes;
}

size_t Epilogue::countRowAxes(Value tensor) const {
  return shapeOf(tensor).size() - columnAxes;
}

Expr Epilogue::getRowCount() const {
  Exprs sizes = kernel.sizes(group.result());
  return kernel.product(ArrayRef<Expr>(sizes).drop_back(columnAxes));
}

Expr Epilogue::countColumns(Value tensor) const {
  Exprs sizes = kernel.sizes(tensor);
  return kernel.product(ArrayRef<Expr>(sizes).take_back(columnAxes));
}

bool Epilogue::isLong() const {
  // Roughly, instructions per register.
  constexpr int64_t kPerOp = 3, kPerFunction = 20, kLong = 24;
  int64_t count = 0;
  for (Operation *op : group.pointwise)
    op->walk([&](Operation *part) {
      count += isa<math::MathDialect>(part->getDialect()) ? kPerFunction
               : part == op                               ? kPerOp
                                                          : 1;
    });
  return count >= kLong;
}

/// The elements of `operand` that fall on these of `result`.
Expr Epilogue::load(Value operand, Value result, Expr row, Expr column,
                    int64_t width) const {
  ImplicitLocOpBuilder &b = kernel.b;
  if (TypedAttr value = getSplatValue(operand))
    return splat(widen({b, arith::ConstantOp::create(b, value)}), width);
  size_t rowAxes = countRowAxes(operand);
  Expr ownRow = row;
  if (!isReshape(result.getDefiningOp()) &&
      shapeOf(operand).take_front(rowAxes) !=
          shapeOf(result).take_front(rowAxes)) {
    Exprs sizes = kernel.sizes(result);
    Expr stride = kernel.index(1);
    ownRow = kernel.index(0);
    for (size_t axis = rowAxes; axis-- > 0; row = row / sizes[axis]) {
      if (shapeOf(operand)[axis] == 1)
        continue;
      ownRow = ownRow + (axis == 0 ? row : row % sizes[axis]) * stride;
      stride = stride * sizes[axis];
    }
  }
  Expr columns = countColumns(operand);
  Pointer start =
      kernel.input(operand) + ownRow * kernel.getRowStride(operand, columns);
  return getStaticValue(columns) == 1 ? splat(start.loadWide(), width)
                                      : (start + column).loadWide(width);
}

void Epilogue::emitRows(ArrayRef<Expr> rows, Expr column, int64_t width,
                        Expr anchor) const {
  int64_t padded =
      anchor ? widthOf(anchor) / static_cast<int64_t>(rows.size()) : width;
  auto loadRows = [&](Value operand, Value result) {
    Exprs parts;
    for (Expr row : rows)
      parts.push_back(
          slice(load(operand, result, row, column, width), 0, padded));
    return concat(parts);
  };
  const InstructionSet &set = kernel.isa;
  DenseMap<Value, Expr> known;
  if (group.anchor)
    known[group.anchor->getResult(0)] = widen(anchor);
  for (Operation *op : group.pointwise) {
    Value result = op->getResult(0);
    Exprs in;
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()))
        in.push_back(isOutside(operand) ? loadRows(operand, result)
                                        : known.at(operand));
    known[result] = isReshape(op) ? in[0]
                    : isa<TableOp>(op)
                        ? widen(lookUp(set, tables.at(op), narrow(set, in[0])))
                        : emitPointwise(op, in);
  }
  Pointer output = kernel.output(group.result());
  Expr stride = kernel.getRowStride(group.result(), getColumnCount());
  Expr value = known.at(group.result());
  if (output.element.isInteger(8))
    value = narrow(set, value);
  // Ahead of the slices, where it takes one instruction for all of them.
  if (std::exchange(output.isUnsigned, false))
    value = value + INT8_MIN;
  for (auto [index, row] : llvm::enumerate(rows))
    (output + (row * stride + column))
        .store(slice(value, static_cast<int64_t>(index) * padded, width));
}

} // namespace mlir::minmax
