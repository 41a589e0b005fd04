#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Signedness.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_MARKENTRIESPASS
#include "minmax/Passes.h.inc"

namespace {
struct MarkEntries : impl::MarkEntriesPassBase<MarkEntries> {
  void runOnOperation() override {
    Builder b(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function.isPublic() || function.isExternal())
        continue;
      markSignedness(function);
      function->setAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName(),
                        b.getUnitAttr());
      function->setAttr(kSignatureAttrName,
                        TypeAttr::get(function.getFunctionType()));
      // Lowering drops these, and with them the parameters of a quantized
      // signature.
      if (ArrayAttr arguments = function.getArgAttrsAttr())
        function->setAttr(kArgumentAttrsName, arguments);
      if (ArrayAttr results = function.getResAttrsAttr())
        function->setAttr(kResultAttrsName, results);
      // Bufferization would otherwise write results over the caller's inputs.
      for (BlockArgument argument : function.getArguments())
        if (isa<TensorType>(argument.getType()))
          function.setArgAttr(
              argument.getArgNumber(),
              bufferization::BufferizationDialect::kWritableAttrName,
              b.getBoolAttr(false));
    }
  }
};
} // namespace

} // namespace mlir::minmax
