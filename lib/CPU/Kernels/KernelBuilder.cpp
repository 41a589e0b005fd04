#include "KernelBuilder.h"

#include "minmax/Dialect/Marks.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::minmax {

int64_t getStaticValue(Expr expr) {
  return getConstantIntValue(Value(expr)).value_or(ShapedType::kDynamic);
}

Expr divideCeil(Expr dividend, int64_t divisor) {
  return (dividend + (divisor - 1)) / divisor;
}

Expr isWithin(Expr index, Expr count) {
  return index.emit<arith::CmpIOp>(arith::CmpIPredicate::ult, index, count);
}

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

static MemRefType getBufferType(Value tensor) {
  return MemRefType::get(shapeOf(tensor), getElementTypeOrSelf(tensor));
}

KernelBuilder::KernelBuilder(Operation *position, StringRef name,
                             const InstructionSet &isa,
                             const DenseSet<Value> &unsignedTensors)
    : b(position->getLoc(), position->getContext()), isa(isa),
      unsignedTensors(unsignedTensors),

      caller(position->getLoc(), position->getContext()),
      function(func::FuncOp::create(position->getLoc(), name,
                                    b.getFunctionType({}, {}))) {
  b.setInsertionPointToStart(function.addEntryBlock());
  caller.setInsertionPointAfter(position);
  for (Type type : {b.getI64Type(), b.getI64Type()})
    function.front().addArgument(type, b.getLoc());
  function.front().addArgument(
      MemRefType::get(ShapedType::kDynamic, b.getI8Type()), b.getLoc());
  // Those three are known only in the end.
  callOperands.resize(function.front().getNumArguments());
  taskCount = index(1);
  scratchBytes = index(0);
}

Value KernelBuilder::allocate(MemRefType type, ValueRange sizes) {
  return memref::AllocOp::create(caller, type, sizes,
                                 caller.getI64IntegerAttr(kCacheLine));
}

BlockArgument KernelBuilder::pass(Value operand) {
  callOperands.push_back(operand);
  return function.front().addArgument(operand.getType(), b.getLoc());
}

Pointer KernelBuilder::getPointer(BlockArgument buffer) {
  Expr address(b, memref::ExtractAlignedPointerAsIndexOp::create(b, buffer));
  return {address.emit<LLVM::IntToPtrOp>(b.getType<LLVM::LLVMPointerType>(),
                                         Value(address.to(b.getI64Type()))),
          getElementTypeOrSelf(buffer)};
}

Pointer KernelBuilder::input(Value tensor) {
  if (auto local = locals.find(tensor); local != locals.end())
    return local->second.first;
  BlockArgument &buffer = buffers[tensor];
  if (!buffer)
    buffer = pass(bufferization::ToBufferOp::create(
        caller, getBufferType(tensor), tensor, /*read_only=*/true));
  Pointer start = getPointer(buffer);
  start.isUnsigned = unsignedTensors.contains(tensor);
  start.isConstant = getConstantBytes(tensor).has_value();
  return start;
}

Pointer KernelBuilder::output(Value tensor) {
  if (!locals.contains(tensor) && !buffers.contains(tensor)) {
    SmallVector<Value> sizes =
        tensor::createDynamicDimValues(caller, caller.getLoc(), tensor);
    results.emplace_back(tensor, allocate(getBufferType(tensor), sizes));
    buffers[tensor] = pass(results.back().second);
  }
  return input(tensor);
}

/// Computes a size of the kernel's again, before the call.
Value KernelBuilder::computeInCaller(Value size) {
  if (auto argument = dyn_cast<BlockArgument>(size))
    return callOperands[argument.getArgNumber()];
  IRMapping mapping;
  for (Value operand : size.getDefiningOp()->getOperands())
    mapping.map(operand, computeInCaller(operand));
  return caller.clone(*size.getDefiningOp(), mapping)->getResult(0);
}

Pointer KernelBuilder::scratch(Type element, Expr count) {
  Pointer start =
      getPointer(function.front().getArgument(Scratch)) + scratchBytes;
  scratchBytes = scratchBytes + roundUp(count, kCacheLine) *
                                    (element.getIntOrFloatBitWidth() / 8);
  return start.as(element);
}

Exprs KernelBuilder::sizes(Value tensor) {
  Exprs all;
  for (auto [axis, size] : llvm::enumerate(shapeOf(tensor))) {
    if (ShapedType::isStatic(size)) {
      all.push_back(index(size));
      continue;
    }
    BlockArgument &argument = dynamicSizes[{tensor, axis}];
    if (!argument)
      argument = pass(
          tensor::DimOp::create(caller, tensor, static_cast<int64_t>(axis)));
    all.push_back(Expr(b, argument).to(b.getI64Type()));
  }
  return all;
}

Expr KernelBuilder::product(ArrayRef<Expr> factors) {
  Expr all = index(1);
  for (Expr factor : factors)
    all = all * factor;
  return all;
}

func::CallOp KernelBuilder::finish(SymbolTable &symbols) {
  auto scratchType =
      MemRefType::get(getStaticValue(scratchBytes), b.getI8Type());
  SmallVector<Value> scratchSizes;
  if (!scratchType.hasStaticShape())
    scratchSizes.push_back(computeInCaller(scratchBytes.to(b.getIndexType())));
  callOperands[Begin] = computeInCaller(index(0));
  callOperands[End] = computeInCaller(taskCount);
  callOperands[Scratch] = allocate(scratchType, scratchSizes);
  function.front().getArgument(Scratch).setType(scratchType);

  func::ReturnOp::create(b);
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), {}));
  function.setPrivate();
  function->setAttr("passthrough",
                    b.getStrArrayAttr({"noinline", "no-builtins"}));
  function->setAttr(kKernelAttrName, b.getUnitAttr());
  function->setAttr(kTakesTasksAttrName, b.getUnitAttr());
  function->setAttr("llvm.linkage",
                    b.getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal));
  if (!isa.features.empty())
    function->setAttr(
        "target_features",
        LLVM::TargetFeaturesAttr::get(b.getContext(), isa.getFeatureString()));
  symbols.insert(function);
  auto call = func::CallOp::create(caller, function, callOperands);
  for (auto &[tensor, buffer] : results)
    buffer = bufferization::ToTensorOp::create(
        caller, tensor.getType(), buffer, /*restrict=*/true, /*writable=*/true);
  return call;
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

void KernelBuilder::branch(Expr condition, function_ref<void()> ifTrue,
                           function_ref<void()> ifFalse) {
  if (int64_t known = getStaticValue(condition); ShapedType::isStatic(known))
    return known != 0 ? ifTrue() : ifFalse();
  auto choice = scf::IfOp::create(b, condition, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(choice.thenBlock());
  ifTrue();
  b.setInsertionPointToStart(choice.elseBlock());
  ifFalse();
}

Exprs KernelBuilder::fold(Expr begin, Expr end, int64_t step,
                          ArrayRef<Expr> initial,
                          function_ref<Exprs(Expr, Exprs)> body,
                          int64_t unrolled) {
  int64_t first = getStaticValue(begin), last = getStaticValue(end);
  if (ShapedType::isStatic(first) && ShapedType::isStatic(last) &&
      last - first <= step * unrolled) {
    Exprs values(initial);
    for (int64_t position = first; position < last; position += step)
      values = body(index(position), values);
    return values;
  }

  auto wrap = [&](ValueRange values) {
    return Exprs(llvm::map_range(values, [&](Value v) { return Expr(b, v); }));
  };
  auto loop = scf::ForOp::create(
      b, begin, end, index(step), SmallVector<Value>(initial),
      [](OpBuilder &, Location, Value, ValueRange) {});
  // The generators unroll and vectorize. More of either would spill registers.
  MLIRContext *context = b.getContext();
  BoolAttr yes = b.getBoolAttr(true);
  loop->setAttr(
      "loop_annotation",
      LLVM::LoopAnnotationAttr::get(
          context, {},
          LLVM::LoopVectorizeAttr::get(context, yes, {}, {}, {}, {}, {}, {}),
          {}, LLVM::LoopUnrollAttr::get(context, yes, {}, {}, {}, {}, {}, {}),
          {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Exprs next =
      body({b, loop.getInductionVar()}, wrap(loop.getRegionIterArgs()));
  scf::YieldOp::create(b, SmallVector<Value>(next.begin(), next.end()));
  return wrap(loop.getResults());
}

void KernelBuilder::loop(Expr begin, Expr end, int64_t step,
                         function_ref<void(Expr)> body) {
  fold(begin, end, step, {}, [&](Expr position, const Exprs &) {
    body(position);
    return Exprs();
  });
}

void KernelBuilder::loopOverVectors(Expr count, int64_t width,
                                    function_ref<void(Expr, int64_t)> body,
                                    int64_t multipleOf) {
  int64_t known = getStaticValue(count);
  if (ShapedType::isStatic(known) || multipleOf % width == 0) {
    Expr whole = multipleOf % width == 0 ? count : count / width * width;
    loop(index(0), whole, width, [&](Expr offset) { body(offset, width); });
    if (ShapedType::isStatic(known) && known % width != 0)
      body(whole, known % width);
    return;
  }
  // The last vector steps back to end with the elements.
  constexpr int64_t kShrink = 8;
  branch(
      count < width,
      [&] {
        loopOverVectors(count, std::max<int64_t>(width / kShrink, 1), body,
                        multipleOf);
      },
      [&] {
        loop(index(0), count, width,
             [&](Expr offset) { body(min(offset, count - width), width); });
      });
}

void KernelBuilder::forEachTask(Expr count, function_ref<void(Expr)> body) {
  forEachTask(count, index(1), [&](Expr task, Expr, Expr) { body(task); });
}

void KernelBuilder::forEachTask(Expr groups, Expr size,
                                function_ref<void(Expr, Expr, Expr)> body) {
  taskCount = groups * size;
  if (getStaticValue(taskCount) == 1)
    return body(index(0), index(0), size);
  // From these bounds LLVM learns the range of each index.
  Expr begin = max(Expr(b, function.front().getArgument(Begin)), 0),
       end = min(Expr(b, function.front().getArgument(End)), taskCount);
  if (getStaticValue(groups) == 1)
    return body(index(0), begin, end);
  if (getStaticValue(size) == 1)
    return loop(begin, end, 1,
                [&](Expr group) { body(group, index(0), size); });
  Expr divisor = max(size, 1);
  loop(begin / divisor, (end + divisor - 1) / divisor, 1, [&](Expr group) {
    Expr first = group * size;
    body(group, max(begin - first, 0), min(end - first, size));
  });
}

} // namespace mlir::minmax
