// A function of one tensor costs one table and one rounding, however many ops
// spell it. So `x * sigmoid(x)` must become a single map.

#include "Simplify.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Interpreter/Evaluator.h"

namespace mlir::minmax {

static constexpr size_t kMaxChain = 8;
static constexpr size_t kMaxBodyOps = 128;

static bool isScalarConstant(Value value) {
  return isConstant(value) && evaluate(value).isSplat();
}

static SmallVector<Value> getVariableOperands(Operation *op) {
  return llvm::filter_to_vector(
      op->getOperands(), [](Value value) { return !isScalarConstant(value); });
}

static bool isFusible(Operation *op) {
  if (auto map = dyn_cast_if_present<MapOp>(op))
    return llvm::all_of(map.getInputs(), isF32Tensor) &&
           map.getBody().front().getOperations().size() < kMaxBodyOps;
  return isa_and_present<PinOp, AffineOp, ClampOp, AddOp, SubOp, MulOp>(op);
}

/// `value`, then the tensors that it is a function of, nearest first.
static SmallVector<Value> getSources(Value value) {
  SmallVector<Value> sources{value};
  while (sources.size() < 2 * kMaxChain && isFusible(value.getDefiningOp())) {
    SmallVector<Value> operands = getVariableOperands(value.getDefiningOp());
    if (operands.size() != 1 || operands[0].getType() != value.getType())
      break;
    sources.push_back(value = operands[0]);
  }
  return sources;
}

/// The one tensor that a map ending at `op` would take.
static Value findRoot(Operation *op) {
  SmallVector<Value> operands = getVariableOperands(op);
  if (operands.empty() || operands[0].getType() != op->getResult(0).getType())
    return {};
  SmallVector<Value> sources = getSources(operands[0]);
  if (operands.size() > 1) {
    for (Value other : llvm::drop_begin(operands))
      llvm::erase_if(sources, [others = getSources(other)](Value source) {
        return !llvm::is_contained(others, source);
      });
    return sources.empty() ? Value() : sources.front();
  }
  // A leading clamp stays: it narrows the range that the table has to cover.
  auto producer = getSoleProducer<QuantizableOpInterface>(operands[0]);
  bool extendsMap =
      isa_and_present<MapOp>(producer.getOperation()) ||
      (isa<MapOp>(op) && isa_and_present<AffineOp>(producer.getOperation()));
  if (!extendsMap)
    return {};
  auto *position = llvm::find(sources, producer->getResult(0));
  return sources.end() - position > 1 ? position[1] : Value();
}

static Expr emitFunction(Value value, Value root, Expr argument) {
  if (value == root)
    return argument;
  if (isConstant(value))
    return argument.constant(evaluate(value).values.front());
  Operation *op = value.getDefiningOp();
  SmallVector<Expr> operands;
  for (Value operand : op->getOperands())
    operands.push_back(emitFunction(operand, root, argument));
  return isa<PinOp>(op) ? operands.front() : emitPointwise(op, operands);
}

Value fuseIntoMap(ImplicitLocOpBuilder &b, Operation *op) {
  Value root = isFusible(op) && !isa<PinOp>(op) ? findRoot(op) : Value();
  if (!root || isConstant(root))
    return {};
  return createMap(b, root, [&](ArrayRef<Expr> arguments) {
    return emitFunction(op->getResult(0), root, arguments.front());
  });
}

} // namespace mlir::minmax
