// Each function that `run` reaches gets one more argument, the state of the
// call: the ends of a ring of its heap blocks, and the message of a failure.

#include "Workspace.h"

#include "minmax/CPU/Runtime/CInterface.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_UNWINDFAILURESPASS
#include "minmax/Passes.h.inc"

using B = ImplicitLocOpBuilder;

/// In pointers. A block starts with its two links, as the state does.
static constexpr int32_t kMessageField = 2, kStateFields = 3;

static constexpr llvm::StringLiteral kRingFunctions = R"mlir(
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func @minmax.link(%block: !llvm.ptr, %next: !llvm.ptr) {
  llvm.store %next, %block : !llvm.ptr, !llvm.ptr
  %back = llvm.getelementptr %next[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  llvm.store %block, %back : !llvm.ptr, !llvm.ptr
  llvm.return
}
llvm.func @minmax.allocate(%bytes: i64, %state: !llvm.ptr) -> !llvm.ptr {
  %links = llvm.mlir.constant(16 : i64) : i64
  %total = llvm.intr.uadd.sat(%bytes, %links) : (i64, i64) -> i64
  %block = llvm.call @malloc(%total) : (i64) -> !llvm.ptr
  %null = llvm.mlir.zero : !llvm.ptr
  %failed = llvm.icmp "eq" %block, %null : !llvm.ptr
  llvm.cond_br %failed, ^done(%null : !llvm.ptr), ^keep
^keep:
  %next = llvm.load %state : !llvm.ptr -> !llvm.ptr
  llvm.call @minmax.link(%block, %next) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.call @minmax.link(%state, %block) : (!llvm.ptr, !llvm.ptr) -> ()
  %data = llvm.getelementptr %block[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  llvm.br ^done(%data : !llvm.ptr)
^done(%memory: !llvm.ptr):
  llvm.return %memory : !llvm.ptr
}
llvm.func @minmax.deallocate(%data: !llvm.ptr) {
  %block = llvm.getelementptr %data[-2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %back = llvm.getelementptr %data[-1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %next = llvm.load %block : !llvm.ptr -> !llvm.ptr
  %previous = llvm.load %back : !llvm.ptr -> !llvm.ptr
  llvm.call @minmax.link(%previous, %next) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.call @free(%block) : (!llvm.ptr) -> ()
  llvm.return
}
llvm.func @minmax.drain(%state: !llvm.ptr) {
  llvm.br ^test
^test:
  %block = llvm.load %state : !llvm.ptr -> !llvm.ptr
  %empty = llvm.icmp "eq" %block, %state : !llvm.ptr
  llvm.cond_br %empty, ^done, ^free
^free:
  %data = llvm.getelementptr %block[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  llvm.call @minmax.deallocate(%data) : (!llvm.ptr) -> ()
  llvm.br ^test
^done:
  llvm.return
}
)mlir";

static Value locateMessage(B &b, Value state) {
  return LLVM::GEPOp::create(b, state.getType(), state.getType(), state,
                             ArrayRef<LLVM::GEPArg>(kMessageField));
}

/// `run` returns the message, and any other function nothing of use.
static void returnEarly(B &b, LLVM::LLVMFuncOp function, Value message) {
  SmallVector<Value> results;
  if (function.getName() == kRunName)
    results.push_back(message);
  else if (Type type = function.getFunctionType().getReturnType();
           !isa<LLVM::LLVMVoidType>(type))
    results.push_back(LLVM::ZeroOp::create(b, type));
  LLVM::ReturnOp::create(b, results);
}

/// A failed assertion calls `puts`, then `abort`, and ends its block.
static void replaceAbort(LLVM::CallOp abort, LLVM::LLVMFuncOp function,
                         Value state) {
  auto print = dyn_cast_if_present<LLVM::CallOp>(abort->getPrevNode());
  Operation *end = abort->getNextNode();
  if (!print || print.getCallee() != "puts" || !isa<LLVM::UnreachableOp>(end))
    return;
  B b(abort.getLoc(), abort);
  LLVM::StoreOp::create(b, print.getOperand(0), locateMessage(b, state));
  returnEarly(b, function, print.getOperand(0));
  for (Operation *op : {print.getOperation(), abort.getOperation(), end})
    op->erase();
}

static void returnIfFailed(LLVM::CallOp call, LLVM::LLVMFuncOp function,
                           Value state) {
  Block *before = call->getBlock(),
        *passed = before->splitBlock(call->getNextNode());
  auto b = B::atBlockEnd(call.getLoc(), before);
  Value message =
      LLVM::LoadOp::create(b, state.getType(), locateMessage(b, state));
  Value isNull = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, message,
                                      LLVM::ZeroOp::create(b, state.getType()));
  Block *failed = b.createBlock(passed);
  returnEarly(b, function, message);
  b.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(b, isNull, passed, failed);
}

static Value receiveState(LLVM::LLVMFuncOp function) {
  auto b = B::atBlockBegin(function.getLoc(), &function.front());
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  if (function.getName() != kRunName) {
    SmallVector<Type> inputs(function.getArgumentTypes());
    inputs.push_back(pointer);
    function.setType(LLVM::LLVMFunctionType::get(
        function.getFunctionType().getReturnType(), inputs));
    function.removeArgAttrsAttr();
    return function.front().addArgument(pointer, b.getLoc());
  }
  Value state = LLVM::AllocaOp::create(
      b, pointer, pointer,
      LLVM::ConstantOp::create(b, b.getI32IntegerAttr(kStateFields)));
  LLVM::CallOp::create(b, TypeRange(), "minmax.link", ValueRange{state, state});
  Value none = LLVM::ZeroOp::create(b, pointer);
  LLVM::StoreOp::create(b, none, locateMessage(b, state));
  return state;
}

static bool isCallOf(Operation *op, StringRef name) {
  auto call = dyn_cast<LLVM::CallOp>(op);
  return call && call.getCallee() == name;
}

/// Kernels and the runtime's own functions neither fail nor keep a block.
static bool isOfModel(LLVM::LLVMFuncOp function) {
  return function && !function.isExternal() && !isKernel(function) &&
         !function.getName().starts_with("minmax.");
}

static void unwind(LLVM::LLVMFuncOp function, const SymbolTable &symbols) {
  SmallVector<LLVM::CallOp> calls;
  for (auto call : function.getOps<LLVM::CallOp>())
    if (!isCallOf(call, "puts"))
      calls.push_back(call);
  Value state = receiveState(function);
  for (LLVM::CallOp call : calls) {
    StringRef callee = call.getCallee().value_or("");
    if (callee == "abort") {
      replaceAbort(call, function, state);
    } else if (callee == "free") {
      call.setCallee("minmax.deallocate");
    } else if (callee == "malloc") {
      call.setCallee("minmax.allocate");
      call.getCalleeOperandsMutable().append(state);
    } else if (callee.empty() ||
               isOfModel(symbols.lookup<LLVM::LLVMFuncOp>(callee))) {
      // An indirect call may reach an external function, which ignores the
      // state.
      call.getCalleeOperandsMutable().append(state);
      returnIfFailed(call, function, state);
    }
  }
  if (function.getName() != kRunName)
    return;
  for (auto exit : function.getOps<LLVM::ReturnOp>()) {
    B b(exit.getLoc(), exit);
    LLVM::CallOp::create(b, TypeRange(), "minmax.drain", state);
  }
}

namespace {
struct UnwindFailures : impl::UnwindFailuresPassBase<UnwindFailures> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    auto run = symbols.lookup<LLVM::LLVMFuncOp>(kRunName);
    if (!run || run.isExternal())
      return;

    SetVector<Operation *> reached;
    reached.insert(run);
    auto reach = [&](StringRef name) {
      if (auto function = symbols.lookup<LLVM::LLVMFuncOp>(name);
          isOfModel(function))
        reached.insert(function);
    };
    module.walk(
        [&](LLVM::AddressOfOp address) { reach(address.getGlobalName()); });
    // The list grows on the way.
    for (size_t next = 0; next < reached.size();)
      reached[next++]->walk(
          [&](LLVM::CallOp call) { reach(call.getCallee().value_or("")); });
    // With static sizes, `run` allocates only tiny blocks that LLVM removes.
    bool isNeeded = llvm::any_of(reached, [&](Operation *function) {
      return containsOp(function, [&](Operation *op) {
        return isCallOf(op, "abort") ||
               (isCallOf(op, "malloc") && symbols.lookup(kReserveName));
      });
    });
    if (!isNeeded)
      return;

    for (auto function :
         llvm::make_early_inc_range(module.getOps<LLVM::LLVMFuncOp>()))
      if (isOfModel(function) && !reached.contains(function))
        symbols.erase(function);
    for (Operation *function : reached)
      unwind(cast<LLVM::LLVMFuncOp>(function), symbols);
    addRuntimeFunctions(module, kRingFunctions);
  }
};
} // namespace

} // namespace mlir::minmax
