#include "Probes.h"

#include "minmax/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::minmax {

func::FuncOp declareProbe(ModuleOp module, StringRef name, size_t integers,
                          size_t tensors) {
  module.getContext()
      ->loadDialect<arith::ArithDialect, bufferization::BufferizationDialect,
                    func::FuncDialect, memref::MemRefDialect>();
  Builder b(module);
  SmallVector<Type> types(integers, b.getI64Type());
  types.append(tensors, mlir::UnrankedMemRefType::get(b.getF32Type(), 0));
  return declareCallback(module, name, types);
}

void callProbe(ImplicitLocOpBuilder &b, func::FuncOp probe, size_t index,
               ValueRange operands) {
  SmallVector<Value> arguments{
      arith::ConstantIntOp::create(b, static_cast<int64_t>(index), 64)};
  for (auto [type, given] :
       llvm::zip_equal(probe.getArgumentTypes().drop_front(), operands)) {
    Value operand = given;
    if (isF32Tensor(operand))
      operand = bufferization::ToBufferOp::create(
          b, MemRefType::get(shapeOf(operand), b.getF32Type()), operand,
          /*read_only=*/true);
    if (operand.getType() != type)
      operand = memref::CastOp::create(b, type, operand);
    arguments.push_back(operand);
  }
  func::CallOp::create(b, probe, arguments);
}

Value filterThroughProbe(ImplicitLocOpBuilder &b, func::FuncOp probe,
                         size_t index, ValueRange operands, Value tensor) {
  Value buffer = memref::AllocOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), tensor), b.getF32Type());
  SmallVector<Value> all(operands);
  all.append({tensor, buffer});
  callProbe(b, probe, index, all);
  return bufferization::ToTensorOp::create(
      b, tensor.getType(), buffer, /*restrict=*/true, /*writable=*/true);
}

static DynamicMemRefType<float> open(int64_t rank, void *descriptor) {
  return DynamicMemRefType<float>(
      ::UnrankedMemRefType<float>{rank, descriptor});
}

static MutableArrayRef<float> flatten(const DynamicMemRefType<float> &tensor) {
  int64_t count =
      countElements({tensor.sizes, static_cast<size_t>(tensor.rank)});
  return {tensor.data + tensor.offset, static_cast<size_t>(count)};
}

Probed::Probed(int64_t rank, void *descriptor)
    : MutableArrayRef(flatten(open(rank, descriptor))),
      rows(rank == 0 ? 1 : open(rank, descriptor).sizes[0]),
      shape(open(rank, descriptor).sizes, rank) {}

void erasePins(ModuleOp module) {
  module.walk([](PinOp pin) {
    pin.replaceAllUsesWith(pin.getInput());
    pin.erase();
  });
}

} // namespace mlir::minmax
