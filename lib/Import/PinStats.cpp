#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Passes.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_PINSTATSPASS
#include "minmax/Passes.h.inc"

namespace {
class PinStats : public impl::PinStatsPassBase<PinStats> {
public:
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(verifyResources(module)))
      return signalPassFailure();

    bool foundStats = false;
    SmallVector<std::pair<Value, Range>> found;
    WalkResult result = module.walk([&](Operation *op) {
      foundStats |= isa<PinOp>(op);
      return WalkResult(takeStats(op, found));
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    for (auto [value, range] : found)
      pinValue(value, range);

    if (requireStats && !foundStats && found.empty()) {
      emitError(module.getLoc())
          << "the module has no 'minmax.stats'; record them with `minmax "
             "calibrate MODEL --input SAMPLES.npy -o CALIBRATED`";
      signalPassFailure();
    }
  }

private:
  /// Removes the stats on `op`, and on its signature if it is a function.
  static LogicalResult
  takeStats(Operation *op, SmallVectorImpl<std::pair<Value, Range>> &found) {
    auto take = [&](Attribute stats, ValueRange values) {
      if (!stats)
        return success();
      // The verifier has not seen these if the dialect came from a plugin.
      FailureOr<SmallVector<Range>> ranges = parseStats(
          stats, values.getTypes(), [&] { return emitError(op->getLoc()); });
      if (failed(ranges))
        return failure();
      for (auto [value, range] : llvm::zip_equal(values, *ranges))
        if (!range.isEmpty())
          found.emplace_back(value, range);
      return success();
    };
    auto name = StringAttr::get(op->getContext(), kStatsAttrName);
    if (failed(take(op->removeDiscardableAttr(name), op->getResults())))
      return failure();

    auto function = dyn_cast<FunctionOpInterface>(op);
    if (!function || function.isExternal())
      return success();
    for (BlockArgument argument : function.getArguments())
      if (failed(take(function.removeArgAttr(argument.getArgNumber(), name),
                      argument)))
        return failure();
    for (unsigned index = 0; index < function.getNumResults(); ++index) {
      Attribute stats = function.removeResultAttr(index, name);
      for (Block &block : function.getFunctionBody())
        if (block.back().hasTrait<OpTrait::ReturnLike>() &&
            failed(take(stats, block.back().getOperand(index))))
          return failure();
    }
    return success();
  }
};
} // namespace

} // namespace mlir::minmax
