#include "Workspace.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"

namespace mlir::minmax {

/// A pointer, then its capacity.
static constexpr int64_t kSlotBytes = 16;

/// `reserve` returns null if memory runs out.
static constexpr llvm::StringLiteral kSlotFunctions = R"mlir(
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

llvm.func @minmax.empty(%slot: !llvm.ptr) {
  %old = llvm.load %slot {alignment = 1} : !llvm.ptr -> !llvm.ptr
  llvm.call @free(%old) : (!llvm.ptr) -> ()
  %zeros = llvm.mlir.zero : !llvm.struct<(ptr, i64)>
  llvm.store %zeros, %slot {alignment = 1} : !llvm.struct<(ptr, i64)>, !llvm.ptr
  llvm.return
}

llvm.func @minmax.reserve(%slot: !llvm.ptr, %bytes: i64) -> !llvm.ptr
    attributes {no_inline} {
  %field = llvm.getelementptr %slot[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %capacity = llvm.load %field {alignment = 1} : !llvm.ptr -> i64
  %fits = llvm.icmp "ule" %bytes, %capacity : i64
  llvm.cond_br %fits, ^done, ^grow
^grow:
  llvm.call @minmax.empty(%slot) : (!llvm.ptr) -> ()
  %new = llvm.call @malloc(%bytes) : (i64) -> !llvm.ptr
  %null = llvm.mlir.zero : !llvm.ptr
  %failed = llvm.icmp "eq" %new, %null : !llvm.ptr
  llvm.cond_br %failed, ^done, ^keep
^keep:
  llvm.store %new, %slot {alignment = 1} : !llvm.ptr, !llvm.ptr
  llvm.store %bytes, %field {alignment = 1} : i64, !llvm.ptr
  llvm.br ^done
^done:
  %memory = llvm.load %slot {alignment = 1} : !llvm.ptr -> !llvm.ptr
  llvm.return %memory : !llvm.ptr
}
)mlir";

void addRuntimeFunctions(ModuleOp module, StringRef text) {
  OwningOpRef<ModuleOp> parsed = parseSourceString<ModuleOp>(
      text, ParserConfig(module.getContext(), /*verifyAfterParse=*/false));
  for (auto symbol : parsed->getOps<SymbolOpInterface>())
    if (!module.lookupSymbol(symbol.getName()))
      module.push_back(symbol->clone());
}

static Value emitI64(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIntOp::create(b, value, 64);
}

static Value advance(ImplicitLocOpBuilder &b, Value pointer, Value bytes) {
  return LLVM::GEPOp::create(b, pointer.getType(), b.getI8Type(), pointer,
                             ValueRange{bytes});
}

static Value advance(ImplicitLocOpBuilder &b, Value pointer, int64_t bytes) {
  return advance(b, pointer, emitI64(b, bytes));
}

static Value alignUp(ImplicitLocOpBuilder &b, Value pointer) {
  Value address = LLVM::PtrToIntOp::create(b, b.getI64Type(), pointer);
  Value negated = arith::SubIOp::create(b, emitI64(b, 0), address);
  return advance(
      b, pointer,
      arith::AndIOp::create(b, negated, emitI64(b, kBufferAlignment - 1)));
}

bool isRun(func::FuncOp function) {
  Type pointer = function.getNumArguments() == 0
                     ? Type()
                     : function.getArgumentTypes().front();
  return function.getName() == kRunName &&
         isa_and_present<LLVM::LLVMPointerType>(pointer) &&
         function.getResultTypes() == ArrayRef(pointer);
}

bool isPlainBuffer(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && buffer.getLayout().isIdentity() &&
         !buffer.getMemorySpace() &&
         buffer.getElementType().isIntOrIndexOrFloat();
}

Value viewPointer(ImplicitLocOpBuilder &b, Value pointer, MemRefType type,
                  ValueRange dynamicSizes) {
  auto bytesType = MemRefType::get(ShapedType::kDynamic, b.getI8Type());
  auto descriptor = MemRefDescriptor::poison(
      b, b.getLoc(), LLVMTypeConverter(b.getContext()).convertType(bytesType));
  descriptor.setAllocatedPtr(b, b.getLoc(), pointer);
  descriptor.setAlignedPtr(b, b.getLoc(), pointer);
  descriptor.setConstantOffset(b, b.getLoc(), 0);
  Value bytes =
      UnrealizedConversionCastOp::create(b, bytesType, Value(descriptor))
          .getResult(0);
  return memref::ViewOp::create(
      b, type, bytes, arith::ConstantIndexOp::create(b, 0), dynamicSizes);
}

static void assertMemory(ImplicitLocOpBuilder &b,
                         arith::CmpIPredicate predicate, Value value) {
  cf::AssertOp::create(
      b, arith::CmpIOp::create(b, predicate, value, emitI64(b, 0)),
      "cannot allocate a tensor");
}

static void assertAllocated(ImplicitLocOpBuilder &b, Value address) {
  assertMemory(b, arith::CmpIPredicate::ne, address);
}

void checkByteCount(memref::AllocOp alloc) {
  if (alloc.getType().hasStaticShape())
    return;
  // More than any element takes, which leaves room for the alignment too.
  constexpr int64_t kUnit = 32;
  ImplicitLocOpBuilder b(alloc.getLoc(), alloc);
  Value bytes = emitI64(b, kUnit), excess = emitI64(b, 0);
  for (OpFoldResult size : alloc.getMixedSizes()) {
    auto product = arith::MulUIExtendedOp::create(
        b, bytes,
        arith::IndexCastOp::create(
            b, b.getI64Type(),
            getValueOrCreateConstantIndexOp(b, b.getLoc(), size)));
    bytes = product.getLow();
    excess = arith::OrIOp::create(b, excess, product.getHigh());
  }
  assertMemory(b, arith::CmpIPredicate::eq, excess);
}

void checkAllocations(Operation *root) {
  root->walk([](memref::AllocOp alloc) {
    checkByteCount(alloc);
    ImplicitLocOpBuilder b(alloc.getLoc(), alloc->getNextNode());
    // A null pointer stays null when it is aligned.
    Value address = memref::ExtractAlignedPointerAsIndexOp::create(b, alloc);
    assertAllocated(b, arith::IndexCastOp::create(b, b.getI64Type(), address));
  });
}

Workspace::Workspace(func::FuncOp run, int64_t slots, int64_t arenaBytes)
    : base(run.getArgument(0)), slots(slots) {
  auto module = run->getParentOfType<ModuleOp>();
  if (slots > 0)
    addRuntimeFunctions(module, kSlotFunctions);
  ImplicitLocOpBuilder b(run.getLoc(), run);
  auto define = [&](StringRef name, TypeRange inputs, TypeRange results) {
    b.setInsertionPointToEnd(module.getBody());
    auto function =
        func::FuncOp::create(b, name, b.getFunctionType(inputs, results));
    b.setInsertionPointToStart(function.addEntryBlock());
    return function;
  };
  // The slack lets the caller pass memory of any alignment.
  int64_t bytes = slots * kSlotBytes + arenaBytes + kBufferAlignment;
  run->setAttr(kWorkspaceAttrName, b.getI64IntegerAttr(bytes));
  define(kWorkspaceBytesName, {}, b.getI64Type());
  func::ReturnOp::create(b, emitI64(b, bytes));

  Value workspace = define(kReleaseName, base.getType(), {}).getArgument(0);
  for (int64_t slot = 0; slot < slots; ++slot)
    LLVM::CallOp::create(b, TypeRange(), "minmax.empty",
                         advance(b, workspace, slot * kSlotBytes));
  func::ReturnOp::create(b);
}

Value Workspace::getArena(ImplicitLocOpBuilder &b) const {
  return alignUp(b, advance(b, base, slots * kSlotBytes));
}

Value Workspace::reserve(ImplicitLocOpBuilder &b, int64_t slot,
                         Value bytes) const {
  Value padded = arith::AddIOp::create(b, bytes, emitI64(b, kBufferAlignment));
  Value memory = LLVM::CallOp::create(
                     b, base.getType(), kReserveName,
                     ValueRange{advance(b, base, slot * kSlotBytes), padded})
                     .getResult();
  assertAllocated(b, LLVM::PtrToIntOp::create(b, b.getI64Type(), memory));
  return alignUp(b, memory);
}

} // namespace mlir::minmax
