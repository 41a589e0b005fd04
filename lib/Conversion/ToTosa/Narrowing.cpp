// PyTorch holds token ids and masks in 64 bits, though they fit in 32.

#include "Lowerings.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::minmax {

Type getTosaElement(Type scalar) {
  if (scalar.isF64())
    return Float32Type::get(scalar.getContext());
  if (scalar.isIndex() || scalar.isInteger(64))
    return IntegerType::get(scalar.getContext(), 32);
  return scalar;
}

static Type narrow(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.getElementType().isIntOrIndex())
    return type;
  return tensor.clone(getTosaElement(tensor.getElementType()));
}

static LogicalResult narrowConstant(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value wide = op->getResult(0);
  if (auto constant = dyn_cast<tosa::ConstOp>(op))
    wide = arith::ConstantOp::create(b, constant.getValues());
  std::optional<std::vector<int64_t>> values = readConstant<int64_t>(wide);
  if (!values || !llvm::all_of(*values, llvm::isInt<32>))
    return emitError(op->getLoc())
           << "TOSA cannot express this constant: it needs more than 32 bits";
  op->getResult(0).replaceAllUsesWith(createConstant(
      b, shapeOf(wide), std::vector<int32_t>(values->begin(), values->end())));
  op->erase();
  return success();
}

static void narrowSignature(func::FuncOp function) {
  auto narrowed = FunctionType::get(
      function.getContext(),
      llvm::map_to_vector(function.getArgumentTypes(), narrow),
      llvm::map_to_vector(function.getResultTypes(), narrow));
  if (narrowed == function.getFunctionType())
    return;
  if (function.isPublic())
    emitWarning(function.getLoc())
        << "TOSA 1.0 has no 64-bit integers, so '" << function.getName()
        << "' now has the type " << narrowed;
  function.setType(narrowed);
  for (Block &block : function.getBody())
    for (BlockArgument argument : block.getArguments())
      argument.setType(narrow(argument.getType()));
}

LogicalResult narrowIntegers(ModuleOp module) {
  module.walk(narrowSignature);
  WalkResult walk = module.walk([](Operation *op) -> WalkResult {
    if (isa<arith::ConstantOp, tosa::ConstOp>(op) &&
        narrow(op->getResult(0).getType()) != op->getResult(0).getType())
      return narrowConstant(op);
    for (Value result : op->getResults())
      result.setType(narrow(result.getType()));
    if (auto cast = dyn_cast<tosa::CastOp>(op);
        cast && cast.getInput().getType() == cast.getType())
      cast.replaceAllUsesWith(cast.getInput());
    return success();
  });
  return failure(walk.wasInterrupted());
}

} // namespace mlir::minmax
