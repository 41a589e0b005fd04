#include "minmax/Dialect/Queries.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "minmax/Passes.h.inc"

static constexpr int64_t kAlignment = 64;

namespace {
struct Buffer {
  memref::AllocOp alloc;
  int64_t bytes;
  Operation *firstUse, *lastUse;
  int64_t offset = 0;
};
} // namespace

/// The size and lifetime of a buffer that does not outlive its block.
static std::optional<Buffer> describe(memref::AllocOp alloc,
                                      const BufferViewFlowAnalysis &views) {
  MemRefType type = alloc.getType();
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      type.getMemorySpace() || !type.getElementType().isIntOrFloat())
    return std::nullopt;
  auto elementBytes =
      llvm::PowerOf2Ceil(llvm::divideCeil(type.getElementTypeBitWidth(), 8));
  Buffer buffer{alloc,
                static_cast<int64_t>(llvm::alignTo(
                    type.getNumElements() * elementBytes, kAlignment)),
                nullptr, nullptr};
  for (Value view : views.resolve(alloc)) {
    for (Operation *user : view.getUsers()) {
      Operation *use = alloc->getBlock()->findAncestorOpInBlock(*user);
      if (!use || use->hasTrait<OpTrait::IsTerminator>() ||
          isa<memref::DeallocOp>(user))
        return std::nullopt;
      if (!buffer.firstUse || use->isBeforeInBlock(buffer.firstUse))
        buffer.firstUse = use;
      if (!buffer.lastUse || buffer.lastUse->isBeforeInBlock(use))
        buffer.lastUse = use;
    }
  }
  return buffer.firstUse ? std::optional(buffer) : std::nullopt;
}

/// Gives each buffer the lowest free offset, which tends to be still in cache.
/// Returns the size of the arena.
static int64_t assignOffsets(MutableArrayRef<Buffer> buffers) {
  llvm::sort(buffers, [](Buffer lhs, Buffer rhs) {
    return lhs.firstUse == rhs.firstUse
               ? lhs.alloc->isBeforeInBlock(rhs.alloc)
               : lhs.firstUse->isBeforeInBlock(rhs.firstUse);
  });
  int64_t size = 0;
  SmallVector<const Buffer *> live; // By offset.
  for (Buffer &buffer : buffers) {
    llvm::erase_if(live, [&](const Buffer *other) {
      return other->lastUse != buffer.firstUse &&
             other->lastUse->isBeforeInBlock(buffer.firstUse);
    });
    auto *next = live.begin();
    for (; next != live.end() && (*next)->offset < buffer.offset + buffer.bytes;
         ++next)
      buffer.offset = (*next)->offset + (*next)->bytes;
    live.insert(next, &buffer);
    size = std::max(size, buffer.offset + buffer.bytes);
  }
  return size;
}

static void placeInArena(func::FuncOp function) {
  BufferViewFlowAnalysis views(function);
  SmallVector<Buffer> buffers;
  for (auto alloc : function.front().getOps<memref::AllocOp>())
    if (std::optional<Buffer> buffer = describe(alloc, views))
      buffers.push_back(*buffer);
  if (buffers.empty())
    return;

  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Value arena = memref::AllocOp::create(
      b, MemRefType::get(assignOffsets(buffers), b.getI8Type()),
      b.getI64IntegerAttr(kAlignment));
  for (Buffer &buffer : buffers) {
    b.setInsertionPoint(buffer.alloc);
    Value offset = arith::ConstantIndexOp::create(b, buffer.offset);
    buffer.alloc.replaceAllUsesWith(Value(memref::ViewOp::create(
        b, buffer.alloc.getType(), arena, offset, ValueRange())));
    buffer.alloc.erase();
  }
}

/// A strided `memref.copy` would need MLIR's run-time library.
static void expandCopies(func::FuncOp function) {
  function.walk([](memref::CopyOp copy) {
    ImplicitLocOpBuilder b(copy.getLoc(), copy);
    if (isa<MemRefType>(copy.getSource().getType()) &&
        isa<MemRefType>(copy.getTarget().getType())) {
      linalg::CopyOp::create(b, copy.getSource(), copy.getTarget());
      copy.erase();
    }
  });
}

namespace {
struct PlanMemory : impl::PlanMemoryPassBase<PlanMemory> {
  void runOnOperation() override {
    SymbolTableCollection symbols;
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (function.isExternal() || isKernel(function))
        continue;
      expandCopies(function);
      placeInArena(function);
      if (failed(bufferization::deallocateBuffersOwnershipBased(function, {},
                                                                symbols)))
        return signalPassFailure();
    }
  }
};
} // namespace

} // namespace mlir::minmax
