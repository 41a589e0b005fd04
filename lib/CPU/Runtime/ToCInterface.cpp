#include "Workspace.h"

#include "minmax/Dialect/Queries.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_TOCINTERFACEPASS
#include "minmax/Passes.h.inc"

static Value addPointer(ImplicitLocOpBuilder &b) {
  return b.getBlock()->addArgument(b.getType<LLVM::LLVMPointerType>(),
                                   b.getLoc());
}

static Value receiveArgument(ImplicitLocOpBuilder &b, MemRefType type,
                             StringRef name) {
  Value data = addPointer(b);
  SmallVector<Value> sizes;
  for (size_t axis = 0; axis < type.getNumDynamicDims(); ++axis) {
    Value size = b.getBlock()->addArgument(b.getI64Type(), b.getLoc());
    cf::AssertOp::create(
        b,
        arith::CmpIOp::create(b, arith::CmpIPredicate::sgt, size,
                              arith::ConstantIntOp::create(b, 0, 64)),
        ("expected sizes above 0 for " + name).str());
    sizes.push_back(arith::IndexCastOp::create(b, b.getIndexType(), size));
  }
  return viewPointer(b, data, type, sizes);
}

static memref::CopyOp sendResult(ImplicitLocOpBuilder &b, Value result,
                                 Value data) {
  auto type = cast<MemRefType>(result.getType());
  if (type.hasStaticShape())
    return memref::CopyOp::create(b, result, viewPointer(b, data, type, {}));

  auto store = [&](Value index, Value pointer) {
    LLVM::StoreOp::create(
        b, arith::IndexCastOp::create(b, b.getI64Type(), index), pointer);
  };
  SmallVector<Value> sizes;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (type.isDynamicDim(axis))
      store(sizes.emplace_back(memref::DimOp::create(b, result, axis)),
            addPointer(b));
  auto kept = memref::AllocOp::create(b, type, sizes);
  kept->setAttr(kKeptAttrName, b.getUnitAttr());
  auto copy = memref::CopyOp::create(b, result, kept);
  store(memref::ExtractAlignedPointerAsIndexOp::create(b, kept), data);
  return copy;
}

/// Makes the producer of a result write it in its final place.
static void elideCopy(memref::CopyOp copy, Value data) {
  Value root = copy.getSource();
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(root.getDefiningOp()))
    root = root.getDefiningOp()->getOperand(0);
  auto alloc = root.getDefiningOp<memref::AllocOp>();
  if (!alloc || !alloc.getType().getLayout().isIdentity())
    return;
  Operation *target = copy.getTarget().getDefiningOp();
  if (isa<memref::AllocOp>(target)) {
    alloc->setAttr(kKeptAttrName, UnitAttr::get(copy.getContext()));
    copy.getTarget().replaceAllUsesWith(copy.getSource());
  } else if (alloc.getType().hasStaticShape() &&
             !alloc->hasAttr(kKeptAttrName)) {
    // One of dynamic size would be written before its cast is checked.
    ImplicitLocOpBuilder b(alloc.getLoc(), alloc);
    alloc.replaceAllUsesWith(
        viewPointer(b, data, alloc.getType(), alloc.getDynamicSizes()));
    alloc.erase();
  } else {
    return;
  }
  copy.erase();
  target->erase();
}

/// Inlines all but kernels and recursive calls, so that one plan covers all
/// buffers. `finished` is false for a function that is still under way.
static void inlineCalls(func::FuncOp function, const SymbolTable &symbols,
                        DenseMap<Operation *, bool> &finished) {
  if (!finished.try_emplace(function, false).second)
    return;
  SmallVector<func::CallOp> calls;
  function.walk([&](func::CallOp call) { calls.push_back(call); });
  InlinerInterface inliner(function.getContext());
  for (func::CallOp call : calls) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (callee.isExternal() || isKernel(callee))
      continue;
    inlineCalls(callee, symbols, finished);
    if (finished[callee] &&
        succeeded(inlineCall(inliner, InlinerConfig().getCloneCallback(), call,
                             callee, &callee.getBody())))
      call.erase();
  }
  finished[function] = true;
}

namespace {
struct ToCInterface : impl::ToCInterfacePassBase<ToCInterface> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    auto model = symbols.lookup<func::FuncOp>(entry);
    if (!model || !llvm::all_of(model.getArgumentTypes(), isPlainBuffer) ||
        !llvm::all_of(model.getResultTypes(), isPlainBuffer)) {
      emitError(module.getLoc()) << "expected a function '" << entry.getValue()
                                 << "' of contiguous memrefs";
      return signalPassFailure();
    }
    model.setPrivate();
    model->removeAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName());

    auto b = ImplicitLocOpBuilder::atBlockEnd(model.getLoc(), module.getBody());
    auto run = func::FuncOp::create(b, kRunName, b.getFunctionType({}, {}));
    b.setInsertionPointToStart(run.addEntryBlock());
    Type pointer = addPointer(b).getType();
    SmallVector<Value> arguments;
    for (auto [index, type] : llvm::enumerate(model.getArgumentTypes())) {
      std::string name = model.isExternal()
                             ? "argument " + std::to_string(index)
                             : describeArgument(model.getArgument(index));
      arguments.push_back(receiveArgument(b, cast<MemRefType>(type), name));
    }
    SmallVector<std::pair<memref::CopyOp, Value>> copies;
    for (Value result :
         func::CallOp::create(b, model, arguments).getResults()) {
      Value data = addPointer(b);
      copies.emplace_back(sendResult(b, result, data), data);
    }
    func::ReturnOp::create(b, Value(LLVM::ZeroOp::create(b, pointer)));
    run.setType(b.getFunctionType(run.front().getArgumentTypes(), pointer));
    for (BlockArgument parameter : run.getArguments())
      if (parameter.getType() == pointer)
        run.setArgAttr(parameter.getArgNumber(),
                       LLVM::LLVMDialect::getNoAliasAttrName(),
                       b.getUnitAttr());

    DenseMap<Operation *, bool> finished;
    inlineCalls(run, symbols, finished);
    for (auto [copy, data] : copies)
      elideCopy(copy, data);
  }
};
} // namespace

} // namespace mlir::minmax
