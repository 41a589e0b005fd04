#include "Workspace.h"

#include "minmax/Dialect/Queries.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "minmax/Passes.h.inc"

//===----------------------------------------------------------------------===//
// Lifetimes
//===----------------------------------------------------------------------===//

namespace {
/// Positions in the order of the text, both included.
struct Span {
  int64_t first, last;
};

struct Buffer {
  memref::AllocOp alloc;
  Span life;
  /// Its offset in the arena, or its slot in the workspace.
  int64_t place = 0;
};
} // namespace

/// The block that holds `alloc` and all of `users`, or null if the buffer may
/// outlast an iteration of a loop, or the call.
static Block *findScope(memref::AllocOp alloc, ArrayRef<Operation *> users) {
  auto isBranch = llvm::IsaPred<scf::IfOp, scf::IndexSwitchOp>;
  Block *scope = alloc->getBlock();
  for (Operation *user : users) {
    if (isa<memref::DeallocOp, memref::ReallocOp>(user) ||
        (user->hasTrait<OpTrait::IsTerminator>() &&
         user->getBlock()->findAncestorOpInBlock(*alloc) &&
         !isBranch(user->getParentOp())))
      return nullptr;
    for (; !scope->findAncestorOpInBlock(*user);
         scope = scope->getParentOp()->getBlock())
      if (!isBranch(scope->getParentOp()))
        return nullptr;
  }
  return scope;
}

/// The buffers whose lifetimes are known, in the order in which those begin.
static SmallVector<Buffer> findBuffers(func::FuncOp function) {
  DenseMap<Operation *, Span> spans;
  int64_t position = 0;
  function->walk([&](Operation *op, const WalkStage &stage) {
    spans.try_emplace(op, Span{position, 0}).first->second.last = position;
    ++position;
  });

  BufferViewFlowAnalysis views(function);
  SmallVector<Buffer> buffers;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    // The regions of other dialects may run on several threads.
    if (op != function && !isa_and_present<scf::SCFDialect>(op->getDialect()) &&
        op->getNumRegions() != 0)
      return WalkResult::skip();
    auto alloc = dyn_cast<memref::AllocOp>(op);
    if (!alloc || !isPlainBuffer(alloc.getType()))
      return WalkResult::advance();
    SmallVector<Operation *> users;
    for (Value view : views.resolve(alloc))
      llvm::append_range(users, view.getUsers());
    // Growing a slot frees its block, so a dynamic buffer starts at its alloc.
    if (!alloc.getType().hasStaticShape() || users.empty())
      users.push_back(alloc);
    if (alloc->hasAttr(kKeptAttrName)) {
      buffers.push_back({alloc, spans[function]});
    } else if (Block *scope = findScope(alloc, users)) {
      Span life{position, 0};
      for (Operation *user : users) {
        Span use = spans[scope->findAncestorOpInBlock(*user)];
        life = {std::min(life.first, use.first), std::max(life.last, use.last)};
      }
      buffers.push_back({alloc, life});
    }
    return WalkResult::advance();
  });
  llvm::sort(buffers, [&](const Buffer &lhs, const Buffer &rhs) {
    return std::pair(lhs.life.first, spans[lhs.alloc].first) <
           std::pair(rhs.life.first, spans[rhs.alloc].first);
  });
  return buffers;
}

/// Copies what a loop carries into buffers outside it. Those inside it then
/// last for one iteration, and can be planned.
static void carryByCopy(LoopLikeOpInterface loop) {
  auto yields = loop.getYieldedValuesMutable();
  if (!yields || !containsOp(loop, llvm::IsaPred<memref::AllocOp>))
    return;
  SmallVector<OpOperand *> carried;
  for (auto [yield, argument] : llvm::zip(*yields, loop.getRegionIterArgs())) {
    if (!isa<BaseMemRefType>(argument.getType()) || yield.get() == argument)
      continue;
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || !type.hasStaticShape() || !isPlainBuffer(type))
      return;
    carried.push_back(&yield);
  }
  // In two steps, since a value may be a view of what another is copied to.
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  for (bool isOutside : {false, true}) {
    for (OpOperand *yield : carried) {
      b.setInsertionPoint(isOutside ? loop.getOperation() : yield->getOwner());
      Value copy =
          memref::AllocOp::create(b, cast<MemRefType>(yield->get().getType()));
      b.setInsertionPoint(yield->getOwner());
      memref::CopyOp::create(b, yield->get(), copy);
      yield->set(copy);
    }
  }
}

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

/// Leaves out the dynamic sizes.
static int64_t countBytes(memref::AllocOp alloc) {
  Type element = alloc.getType().getElementType();
  auto bytes = static_cast<int64_t>(
      element.isIndex() ? sizeof(int64_t)
                        : llvm::PowerOf2Ceil(llvm::divideCeil(
                              element.getIntOrFloatBitWidth(), 8)));
  for (int64_t size : alloc.getType().getShape())
    bytes *= ShapedType::isStatic(size) ? size : 1;
  return bytes;
}

static bool needsSlot(const Buffer &buffer) {
  return !cast<MemRefType>(buffer.alloc->getResultTypes().front())
              .hasStaticShape();
}

/// Gives each buffer the lowest free place, which tends to be still in cache.
/// Returns the end of the highest.
static int64_t assignPlaces(MutableArrayRef<Buffer> buffers) {
  auto getEnd = [](const Buffer &buffer) -> int64_t {
    return buffer.place +
           (needsSlot(buffer)
                ? 1
                : static_cast<int64_t>(llvm::alignTo(countBytes(buffer.alloc),
                                                     kBufferAlignment)));
  };
  int64_t size = 0;
  SmallVector<const Buffer *> live; // By place.
  for (Buffer &buffer : buffers) {
    llvm::erase_if(live, [&](const Buffer *other) {
      return other->life.last < buffer.life.first;
    });
    auto *next = live.begin();
    for (; next != live.end() && (*next)->place < getEnd(buffer); ++next)
      buffer.place = getEnd(**next);
    live.insert(next, &buffer);
    size = std::max(size, getEnd(buffer));
  }
  return size;
}

static void replaceByViews(ArrayRef<Buffer> buffers, Value arena) {
  for (Buffer buffer : buffers) {
    ImplicitLocOpBuilder b(buffer.alloc.getLoc(), buffer.alloc);
    Value offset = arith::ConstantIndexOp::create(b, buffer.place);
    buffer.alloc.replaceAllUsesWith(Value(memref::ViewOp::create(
        b, buffer.alloc.getType(), arena, offset, ValueRange())));
    buffer.alloc.erase();
  }
}

static void placeInArena(func::FuncOp function) {
  SmallVector<Buffer> buffers = findBuffers(function);
  llvm::erase_if(buffers, needsSlot);
  if (buffers.empty())
    return;
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  replaceByViews(buffers,
                 memref::AllocOp::create(
                     b, MemRefType::get(assignPlaces(buffers), b.getI8Type()),
                     b.getI64IntegerAttr(kBufferAlignment)));
}

static void placeInWorkspace(func::FuncOp run) {
  SmallVector<Buffer> fixed = findBuffers(run),
                      growing = llvm::filter_to_vector(fixed, needsSlot);
  llvm::erase_if(fixed, needsSlot);
  int64_t arenaBytes = assignPlaces(fixed);
  Workspace workspace(run, assignPlaces(growing), arenaBytes);

  auto b = ImplicitLocOpBuilder::atBlockBegin(run.getLoc(), &run.front());
  replaceByViews(fixed,
                 viewPointer(b, workspace.getArena(b),
                             MemRefType::get(arenaBytes, b.getI8Type()), {}));
  for (auto [alloc, life, slot] : growing) {
    checkByteCount(alloc);
    b.setInsertionPoint(alloc);
    b.setLoc(alloc.getLoc());
    Value bytes = arith::ConstantIndexOp::create(b, countBytes(alloc));
    for (Value size : alloc.getDynamicSizes())
      bytes = arith::MulIOp::create(b, bytes, size);
    Value memory = workspace.reserve(
        b, slot, arith::IndexCastOp::create(b, b.getI64Type(), bytes));
    alloc.replaceAllUsesWith(
        viewPointer(b, memory, alloc.getType(), alloc.getDynamicSizes()));
    alloc.erase();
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
      if (isRun(function)) {
        function.walk(carryByCopy);
        placeInWorkspace(function);
      } else {
        placeInArena(function);
      }
      expandCopies(function);
      if (failed(bufferization::deallocateBuffersOwnershipBased(function, {},
                                                                symbols)))
        return signalPassFailure();
    }
  }
};
} // namespace

} // namespace mlir::minmax
