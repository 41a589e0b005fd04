#include "minmax/CPU/Runtime/CInterface.h"
#include "minmax/Dialect/Constants.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_GLOBALCONSTANTSPASS
#include "minmax/Passes.h.inc"

namespace {
struct GlobalConstants : impl::GlobalConstantsPassBase<GlobalConstants> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<arith::ConstantOp> constants;
    module.walk([&](arith::ConstantOp constant) {
      auto type = dyn_cast<RankedTensorType>(constant.getType());
      if (type && !type.getEncoding() &&
          constant->getParentOfType<ModuleOp>() == module)
        constants.push_back(constant);
    });
    SymbolTable symbols(module);
    DenseMap<Attribute, memref::GlobalOp> globals;
    for (arith::ConstantOp constant : constants) {
      auto tensor = cast<RankedTensorType>(constant.getType());
      auto buffer = MemRefType::get(tensor.getShape(), tensor.getElementType());
      ImplicitLocOpBuilder b(constant.getLoc(), &getContext());
      memref::GlobalOp &global = globals[constant.getValue()];
      if (!global) {
        // Upstream reads a global of rank 0 as a scalar.
        auto values = cast<ElementsAttr>(constant.getValue());
        global = memref::GlobalOp::create(
            b, "__constant_" + std::to_string(globals.size()),
            b.getStringAttr("private"), buffer,
            tensor.getRank() == 0 ? toDense(values) : values,
            /*constant=*/true, b.getI64IntegerAttr(kBufferAlignment));
        symbols.insert(global, module.getBody()->begin());
      }
      b.setInsertionPoint(constant);
      constant.replaceAllUsesWith(Value(bufferization::ToTensorOp::create(
          b, tensor, memref::GetGlobalOp::create(b, buffer, global.getName()),
          /*restrict=*/true, /*writable=*/false)));
      constant.erase();
    }
  }
};
} // namespace

} // namespace mlir::minmax
