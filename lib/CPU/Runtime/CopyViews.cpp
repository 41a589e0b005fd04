#include "minmax/Passes.h"

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/SetOperations.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_COPYVIEWSPASS
#include "minmax/Passes.h.inc"

/// A contiguous copy of `buffer`, of the given type, made before `user`.
static Value copyBefore(Operation *user, Value buffer, MemRefType type) {
  ImplicitLocOpBuilder b(user->getLoc(), user);
  SmallVector<Value> sizes;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (type.isDynamicDim(axis))
      sizes.push_back(b.createOrFold<memref::DimOp>(buffer, axis));
  Value copy = memref::AllocOp::create(b, type, sizes);
  memref::CopyOp::create(b, buffer, copy);
  return copy;
}

/// Whether the elements of `buffer` are sure to lie in order, with no gaps.
static bool isContiguous(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (!type || type.getLayout().isIdentity())
    return true;
  if (auto cast = buffer.getDefiningOp<memref::CastOp>())
    return isContiguous(cast.getSource());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)) || offset != 0)
    return false;
  auto expected = SaturatedInteger::wrap(1);
  for (auto [size, stride] :
       llvm::reverse(llvm::zip_equal(type.getShape(), strides))) {
    if (size != 1 && (expected.saturated || stride != expected.asInteger()))
      return false;
    expected = expected * SaturatedInteger::wrap(size);
  }
  return true;
}

static void copyIfStrided(memref::CastOp cast) {
  auto type = dyn_cast<MemRefType>(cast.getType());
  if (!type || !type.getLayout().isIdentity() || isContiguous(cast.getSource()))
    return;
  cast.replaceAllUsesWith(copyBefore(cast, cast.getSource(), type));
  cast.erase();
}

static void separateResults(func::FuncOp function) {
  if (!function.isPublic() || function.getNumResults() < 2)
    return;
  BufferViewFlowAnalysis views(function);
  for (func::ReturnOp exit : function.getOps<func::ReturnOp>()) {
    // Deallocation copies arguments and constants, but trusts a call.
    DenseSet<Operation *> taken;
    for (OpOperand &result : exit->getOpOperands()) {
      auto type = dyn_cast<MemRefType>(result.get().getType());
      if (!type)
        continue;
      DenseSet<Operation *> owners;
      for (Value source : views.resolveReverse(result.get()))
        if (isa_and_present<memref::AllocOp, CallOpInterface>(
                source.getDefiningOp()))
          owners.insert(source.getDefiningOp());
      if (llvm::set_intersects(owners, taken))
        result.set(copyBefore(exit, result.get(), type));
      else
        llvm::set_union(taken, owners);
    }
  }
}

namespace {
struct CopyViews : impl::CopyViewsPassBase<CopyViews> {
  void runOnOperation() override {
    getOperation().walk(copyIfStrided);
    getOperation().walk(separateResults);
  }
};
} // namespace

} // namespace mlir::minmax
