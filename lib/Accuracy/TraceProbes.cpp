#include "TraceProbes.h"

#include "Calibration/Probes.h"
#include "Twins.h"

#include "minmax/Dialect/Rewriting.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::minmax {

/// How many products each element of the result of `op` sums.
static Value createDepth(ImplicitLocOpBuilder &b, Operation *op) {
  if (isa<MatmulOp>(op)) {
    Value lhs = op->getOperand(0);
    return arith::IndexCastOp::create(
        b, b.getI64Type(),
        tensor::DimOp::create(b, lhs, typeOf(lhs).getRank() - 1));
  }
  Shape sizes{0};
  if (isa<ConvOp, LinearOp>(op)) {
    sizes = Shape(shapeOf(op->getOperand(1)).drop_front());
  } else if (auto loops = dyn_cast<linalg::LinalgOp>(op);
             loops && sumsFloatProducts(loops)) {
    SmallVector<unsigned> summed;
    loops.getReductionDims(summed);
    sizes = llvm::map_to_vector(summed, [&](unsigned axis) {
      return loops.getStaticLoopRanges()[axis];
    });
  }
  return arith::ConstantIntOp::create(
      b, std::max<int64_t>(multiplySizes(sizes), 0), 64);
}

void probeFloat(const Pairing &pairing) {
  ModuleOp module = *pairing.inFloat;
  func::FuncOp onWatch = declareProbe(module, kWatchName, 1, 1),
               onPass = declareProbe(module, kPassName, 2, 2);
  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  for (auto [index, entry] : llvm::enumerate(pairing.watches)) {
    b.setInsertionPointAfterValue(entry.first);
    callProbe(b, onWatch, index, entry.first);
  }
  for (auto [index, span] : llvm::enumerate(pairing.spans)) {
    Value output = span.last->getResult(0);
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(output.getUses()));
    b.setInsertionPointAfter(span.last);
    Value passed =
        filterThroughProbe(b, onPass, index, createDepth(b, span.op), output);
    for (OpOperand *use : uses)
      use->set(passed);
  }
}

void probeQuantized(const Pairing &pairing) {
  ModuleOp module = *pairing.quantized;
  func::FuncOp onCompare = declareProbe(module, kCompareName, 1, 2);
  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  for (auto [index, twins] : llvm::enumerate(addTwins(pairing))) {
    b.setInsertionPointAfterValue(twins.ideal);
    callProbe(b, onCompare, index, {twins.actual, twins.ideal});
  }
  eraseDeadOps(module);
}

} // namespace mlir::minmax
