#include "KernelBuilder.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::minmax {

static constexpr int64_t kCacheLine = 64;

//===----------------------------------------------------------------------===//
// Pointers and values
//===----------------------------------------------------------------------===//

Pointer Pointer::operator+(Expr offset) const {
  return {address.emit<LLVM::GEPOp>(address.getType(), element, Value(address),
                                    ValueRange{offset}),
          element};
}

Pointer Pointer::operator+(int64_t offset) const {
  ImplicitLocOpBuilder &b = address.getBuilder();
  return *this + emitConstant(b, b.getI64Type(), static_cast<double>(offset));
}

Expr Pointer::load(int64_t width) const {
  Type type = width == 1 ? element : VectorType::get(width, element);
  return address.emit<LLVM::LoadOp>(type, Value(address), /*alignment=*/1U);
}

void Pointer::store(Expr value) const {
  LLVM::StoreOp::create(address.getBuilder(), value.to(element), address,
                        /*alignment=*/1);
}

void Pointer::prefetch() const {
  LLVM::Prefetch::create(address.getBuilder(), address, /*rw=*/0, /*hint=*/2,
                         /*cache=*/1);
}

Expr splat(Expr scalar, int64_t width) {
  if (width == 1)
    return scalar;
  return scalar.emit<vector::BroadcastOp>(
      VectorType::get(width, scalar.getType()), Value(scalar));
}

int64_t getStaticValue(Expr expr) {
  return getConstantIntValue(Value(expr)).value_or(ShapedType::kDynamic);
}

Expr divideCeil(Expr dividend, int64_t divisor) {
  return (dividend + (divisor - 1)) / divisor;
}

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

static MemRefType getBufferType(Value tensor) {
  return MemRefType::get(shapeOf(tensor), getElementTypeOrSelf(tensor));
}

KernelBuilder::KernelBuilder(Value result, StringRef name, Target target)
    : b(result.getLoc(), result.getContext()), target(target), result(result),
      caller(result.getLoc(), result.getContext()),
      function(func::FuncOp::create(result.getLoc(), name,
                                    b.getFunctionType({}, {}))) {
  b.setInsertionPointToStart(function.addEntryBlock());
  caller.setInsertionPointAfterValue(result);
  SmallVector<Value> dynamicSizes =
      decomposeMixedValues(reifyResultSizes(caller, result.getDefiningOp()))
          .second;
  outputArgument = pass(allocate(getBufferType(result), dynamicSizes));
  arguments[result] = outputArgument;
}

ModuleOp KernelBuilder::getModule() const {
  return result.getDefiningOp()->getParentOfType<ModuleOp>();
}

Value KernelBuilder::allocate(MemRefType type, ValueRange sizes) {
  return memref::AllocOp::create(caller, type, sizes,
                                 caller.getI64IntegerAttr(kCacheLine));
}

BlockArgument KernelBuilder::pass(Value buffer) {
  callOperands.push_back(buffer);
  return function.front().addArgument(buffer.getType(), b.getLoc());
}

BlockArgument KernelBuilder::getArgument(Value tensor) {
  BlockArgument &argument = arguments[tensor];
  if (!argument)
    argument = pass(bufferization::ToBufferOp::create(
        caller, getBufferType(tensor), tensor, /*read_only=*/true));
  return argument;
}

Pointer KernelBuilder::getPointer(BlockArgument buffer) {
  Expr address(b, memref::ExtractAlignedPointerAsIndexOp::create(b, buffer));
  return {address.emit<LLVM::IntToPtrOp>(b.getType<LLVM::LLVMPointerType>(),
                                         Value(address.to(b.getI64Type()))),
          getElementTypeOrSelf(buffer)};
}

Pointer KernelBuilder::input(Value tensor) {
  return getPointer(getArgument(tensor));
}

ThreadLocal KernelBuilder::scratch(Type element, Expr count) {
  // Threads must not share a cache line.
  Expr stride = divideCeil(count, kCacheLine) * kCacheLine,
       total = stride * target.threads;
  auto type = MemRefType::get(getStaticValue(total), element);
  if (type.hasStaticShape())
    return {getPointer(pass(allocate(type, {}))), stride};
  // Passes would free a memref early: they cannot see uses through a pointer.
  Expr bytes = total * (element.getIntOrFloatBitWidth() / 8);
  auto malloc = LLVM::lookupOrCreateMallocFn(b, getModule(), b.getI64Type());
  Value memory = LLVM::CallOp::create(b, malloc.value_or(nullptr), Value(bytes))
                     .getResult();
  return {{{b, ownAllocations.emplace_back(memory)}, element}, stride};
}

Exprs KernelBuilder::sizes(Value tensor) {
  Exprs all;
  for (auto [axis, size] : llvm::enumerate(shapeOf(tensor)))
    all.push_back(
        ShapedType::isStatic(size)
            ? index(size)
            : Expr(b, memref::DimOp::create(b, getArgument(tensor),
                                            static_cast<int64_t>(axis)))
                  .to(b.getI64Type()));
  return all;
}

Expr KernelBuilder::product(ArrayRef<Expr> factors) {
  Expr all = index(1);
  for (Expr factor : factors)
    all = all * factor;
  return all;
}

Value KernelBuilder::finish(SymbolTable &symbols) {
  for (Value memory : ownAllocations)
    LLVM::CallOp::create(
        b, LLVM::lookupOrCreateFreeFn(b, getModule()).value_or(nullptr),
        memory);
  func::ReturnOp::create(b);
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), {}));
  function.setPrivate();
  function->setAttr("passthrough", b.getStrArrayAttr({"noinline"}));
  function->setAttr(kKernelAttrName, b.getUnitAttr());
  function->setAttr("llvm.linkage",
                    b.getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal));
  if (!target.isa.features.empty())
    function->setAttr(
        "target_features",
        LLVM::TargetFeaturesAttr::get(
            b.getContext(),
            "+" + llvm::join(llvm::split(target.isa.features, ','), ",+")));
  symbols.insert(function);
  func::CallOp::create(caller, function, callOperands);
  return bufferization::ToTensorOp::create(
      caller, result.getType(), callOperands.front(),
      /*restrict=*/true, /*writable=*/true);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

Exprs KernelBuilder::fold(Expr begin, Expr end, int64_t step,
                          ArrayRef<Expr> initial,
                          function_ref<Exprs(Expr, Exprs)> body) {
  int64_t first = getStaticValue(begin), last = getStaticValue(end);
  if (ShapedType::isStatic(first) && ShapedType::isStatic(last) &&
      last - first <= step)
    return last <= first ? Exprs(initial) : body(begin, Exprs(initial));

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

void KernelBuilder::loopOverVectors(Expr count, int64_t registers,
                                    function_ref<void(Expr, int64_t)> body,
                                    int64_t multipleOf) {
  int64_t lanes = target.isa.lanes, previous = 0;
  Expr done = index(0);
  for (int64_t width : {registers * lanes, lanes, int64_t{1}}) {
    if (std::exchange(previous, width) == width)
      continue;
    bool isLast = multipleOf % width == 0;
    Expr end = isLast ? count : count / width * width;
    loop(done, end, width, [&](Expr offset) { body(offset, width); });
    if (isLast)
      return;
    done = end;
  }
}

void KernelBuilder::loopInParallel(Expr count,
                                   function_ref<void(Expr, Expr)> body) {
  auto runShare = [&](Expr thread) {
    loop(count * thread / target.threads, count * (thread + 1) / target.threads,
         1, [&](Expr task) { body(task, thread); });
  };
  if (target.threads == 1 || getStaticValue(count) == 1)
    return loop(count, [&](Expr task) { body(task, index(0)); });

  // A loop over shares is right however many threads the runtime grants.
  omp::ParallelOperands team;
  team.numThreads = index(target.threads).to(b.getI32Type());
  omp::LoopNestOperands shares;
  shares.loopLowerBounds = {index(0)};
  shares.loopUpperBounds = {index(target.threads)};
  shares.loopSteps = {index(1)};
  omp::WsloopOperands sharing;
  sharing.nowait = b.getUnitAttr();

  OpBuilder::InsertionGuard guard(b);
  b.createBlock(&omp::ParallelOp::create(b, team).getRegion());
  auto worksharing = omp::WsloopOp::create(b, sharing);
  omp::TerminatorOp::create(b);
  b.createBlock(&worksharing.getRegion());
  Block *block = b.createBlock(&omp::LoopNestOp::create(b, shares).getRegion(),
                               {}, b.getI64Type(), b.getLoc());
  runShare({b, block->getArgument(0)});
  omp::YieldOp::create(b, ValueRange());
}

void KernelBuilder::loopInParallel(
    Expr count, Expr parts, function_ref<void(Expr, Expr, Expr, Expr)> body) {
  int64_t known = getStaticValue(count);
  bool isEnough = ShapedType::isStatic(known) &&
                  (known % target.threads == 0 || known >= 8 * target.threads);
  int64_t shares = isEnough ? 1 : target.threads;
  loopInParallel(count * shares, [&](Expr task, Expr thread) {
    Expr share = task % shares;
    body(task / shares, thread, share * parts / shares,
         (share + 1) * parts / shares);
  });
}

} // namespace mlir::minmax
