#include "Team.h"
#include "Workspace.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_RESERVESCRATCHPASS
#define GEN_PASS_DEF_SCHEDULEKERNELSPASS
#include "minmax/Passes.h.inc"

/// A kernel's first arguments are the bounds of its tasks, and its scratch
/// memory. Each later one is passed as a word of an array.
static constexpr unsigned kScratchArgument = 2, kFirstOperand = 3;

/// Whether the function is as `minmax-emit-kernels` writes it.
static bool takesWords(func::FuncOp kernel) {
  auto isWord = [](BlockArgument argument) {
    if (argument.getArgNumber() < kScratchArgument)
      return argument.getType().isInteger(64);
    if (isPlainBuffer(argument.getType()))
      return llvm::all_of(
          argument.getUsers(),
          llvm::IsaPred<memref::ExtractAlignedPointerAsIndexOp>);
    return argument.getArgNumber() != kScratchArgument &&
           argument.getType().isIndex();
  };
  auto isBytes = [](Type type) {
    return cast<MemRefType>(type).getRank() == 1 &&
           getElementTypeOrSelf(type).isInteger(8);
  };
  return !kernel.isExternal() && kernel.getNumResults() == 0 &&
         kernel.getNumArguments() >= kFirstOperand &&
         llvm::all_of(kernel.getArguments(), isWord) &&
         isBytes(kernel.getArgumentTypes()[kScratchArgument]);
}

static Value locateWord(ImplicitLocOpBuilder &b, Value words, size_t index) {
  return LLVM::GEPOp::create(
      b, words.getType(), b.getI64Type(), words,
      ArrayRef<LLVM::GEPArg>(static_cast<int32_t>(index)));
}

static void receiveWords(func::FuncOp kernel) {
  Block &body = kernel.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &body);
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  unsigned count = body.getNumArguments();
  Value scratch = body.addArgument(pointer, b.getLoc()),
        words = body.addArgument(pointer, b.getLoc());
  SmallVector<Value> indices;
  for (unsigned i = kScratchArgument; i < count; ++i) {
    Value word =
        i == kScratchArgument
            ? Value(LLVM::PtrToIntOp::create(b, b.getI64Type(), scratch))
            : LLVM::LoadOp::create(b, b.getI64Type(),
                                   locateWord(b, words, i - kFirstOperand));
    indices.push_back(arith::IndexCastOp::create(b, b.getIndexType(), word));
  }
  for (auto [argument, index] :
       llvm::zip(body.getArguments().drop_front(kScratchArgument), indices)) {
    if (argument.getType().isIndex())
      argument.replaceAllUsesWith(index);
    for (Operation *address : llvm::make_early_inc_range(argument.getUsers())) {
      address->getResult(0).replaceAllUsesWith(index);
      address->erase();
    }
  }
  body.eraseArguments(kScratchArgument, count - kScratchArgument);
  kernel.setType(b.getFunctionType(body.getArgumentTypes(), {}));
  kernel.removeArgAttrsAttr();
  kernel->removeAttr(kTakesTasksAttrName);
}

/// An index, or the address of a buffer.
static Value toWord(ImplicitLocOpBuilder &b, Value operand) {
  if (isa<MemRefType>(operand.getType()))
    operand = memref::ExtractAlignedPointerAsIndexOp::create(b, operand);
  return arith::IndexCastOp::create(b, b.getI64Type(), operand);
}

static void callThroughTeam(func::CallOp call, func::FuncOp kernel,
                            Value words) {
  ImplicitLocOpBuilder b(call.getLoc(), call);
  for (auto [index, operand] :
       llvm::enumerate(call.getOperands().drop_front(kFirstOperand)))
    LLVM::StoreOp::create(b, toWord(b, operand), locateWord(b, words, index));
  Value function = func::ConstantOp::create(b, kernel.getFunctionType(),
                                            call.getCalleeAttr());
  Value scratch = call.getOperand(kScratchArgument);
  auto reserved = call->getAttrOfType<IntegerAttr>(kReservedAttrName);
  auto team = LLVM::CallOp::create(
      b, TypeRange(), kTeamRunName,
      ValueRange{
          UnrealizedConversionCastOp::create(b, words.getType(), function)
              .getResult(0),
          call.getOperand(1),
          LLVM::IntToPtrOp::create(b, words.getType(), toWord(b, scratch)),
          toWord(b, b.createOrFold<memref::DimOp>(scratch, 0)),
          arith::ConstantIntOp::create(b, reserved ? reserved.getInt() : 1, 64),
          words});
  team->setDiscardableAttrs(llvm::to_vector(call->getDiscardableAttrs()));
  call.erase();
}

static void scheduleCalls(func::FuncOp caller,
                          const llvm::StringMap<func::FuncOp> &kernels) {
  SmallVector<func::CallOp> calls;
  unsigned mostOperands = 0;
  caller.walk([&](func::CallOp call) {
    if (!kernels.contains(call.getCallee()))
      return;
    calls.push_back(call);
    mostOperands = std::max(mostOperands, call.getNumOperands());
  });
  if (calls.empty())
    return;
  auto b = ImplicitLocOpBuilder::atBlockBegin(caller.getLoc(), &caller.front());
  Value words = LLVM::AllocaOp::create(
      b, b.getType<LLVM::LLVMPointerType>(), b.getI64Type(),
      arith::ConstantIntOp::create(b, mostOperands, 32));
  for (func::CallOp call : calls)
    callThroughTeam(call, kernels.at(call.getCallee()), words);
}

static void reserveScratch(func::CallOp call, memref::AllocOp own,
                           int64_t threads) {
  ImplicitLocOpBuilder b(own.getLoc(), own);
  Value bytes = b.createOrFold<arith::MulIOp>(
      getValueOrCreateConstantIndexOp(b, b.getLoc(),
                                      own.getMixedSizes().front()),
      arith::ConstantIndexOp::create(b, threads));
  auto all =
      memref::AllocOp::create(b, getAsOpFoldResult(bytes), b.getI8Type());
  all.setAlignmentAttr(own.getAlignmentAttr());
  own.replaceAllUsesWith(Value(memref::ViewOp::create(
      b, own.getType(), all, arith::ConstantIndexOp::create(b, 0),
      own.getDynamicSizes())));
  own.erase();
  call->setAttr(kReservedAttrName, b.getI64IntegerAttr(threads));
}

namespace {
struct ReserveScratch : impl::ReserveScratchPassBase<ReserveScratch> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(checkThreadCount(threads, getOperation().getLoc())))
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    getOperation().walk([&](func::CallOp call) {
      auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
      if (threads > 1 && kernel && kernel->hasAttr(kTakesTasksAttrName) &&
          takesWords(kernel))
        if (auto own = call.getOperand(kScratchArgument)
                           .getDefiningOp<memref::AllocOp>())
          reserveScratch(call, own, threads);
    });
  }
};

struct ScheduleKernels : impl::ScheduleKernelsPassBase<ScheduleKernels> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkThreadCount(threads, module.getLoc())))
      return signalPassFailure();
    llvm::StringMap<func::FuncOp> kernels;
    for (auto function : module.getOps<func::FuncOp>()) {
      if (!function->hasAttr(kTakesTasksAttrName))
        continue;
      if (!takesWords(function)) {
        emitError(function.getLoc())
            << "expected a kernel as minmax-emit-kernels writes it";
        return signalPassFailure();
      }
      receiveWords(function);
      kernels[function.getName()] = function;
    }
    for (auto function : module.getOps<func::FuncOp>())
      scheduleCalls(function, kernels);
    bool hasCInterface = module.lookupSymbol(kRunName) != nullptr;
    if (hasCInterface || !kernels.empty())
      addTeam(module, threads);
    if (hasCInterface)
      addThreadSetter(module);
  }
};
} // namespace

} // namespace mlir::minmax
