#include "minmax/Import/ModuleStats.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::minmax {

namespace {
/// Stands in for a dialect of which only the stats op matters here.
template <typename Self>
struct StatsDialect : Dialect {
  explicit StatsDialect(MLIRContext *context)
      : Dialect(Self::getDialectNamespace(), context, TypeID::get<Self>()) {
    allowUnknownOperations();
  }
};

struct LiteRtDialect : StatsDialect<LiteRtDialect> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LiteRtDialect)
  using StatsDialect::StatsDialect;
  static StringRef getDialectNamespace() { return "quantfork"; }
};

struct TensorFlowDialect : StatsDialect<TensorFlowDialect> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TensorFlowDialect)
  using StatsDialect::StatsDialect;
  static StringRef getDialectNamespace() { return "quantization"; }
};
} // namespace

void allowStatsOps(DialectRegistry &registry) {
  registry.insert<LiteRtDialect, TensorFlowDialect>();
}

FailureOr<Range> checkForeignRange(Range range, const Twine &what,
                                   function_ref<Location()> locate) {
  if (!(range.min <= range.max))
    return emitError(locate())
           << "expected min <= max for " << what << ", but got min "
           << range.min << " and max " << range.max;
  if (range.isFinite())
    return range;
  emitWarning(locate()) << "the range of " << what
                        << " is not finite, so it is left out";
  return Range{};
}

static void record(RangeMap &ranges, Value value, const Stats &stats) {
  if (stats.isEmpty() || !isFloatTensor(value.getType()))
    return;
  // Distributions hold only for the range that they were measured with.
  Stats &known = ranges[value];
  known = known.isEmpty() ? stats : Stats(known.join(stats));
}

/// Removes an op that returns its operand, which inherits the result's range.
static void eraseIdentity(Operation *op, RangeMap &ranges) {
  record(ranges, op->getOperand(0), ranges.lookup(op->getResult(0)));
  ranges.erase(op->getResult(0));
  op->replaceAllUsesWith(op->getOperands());
  op->erase();
}

static bool keepsType(Operation *op) {
  return op->getNumOperands() == 1 && op->getNumResults() == 1 &&
         op->getOperand(0).getType() == op->getResult(0).getType();
}

static quant::CalibratedQuantizedType getCalibratedType(Type type) {
  return dyn_cast<quant::CalibratedQuantizedType>(getElementTypeOrSelf(type));
}

static LogicalResult takeCalibratedTypes(ModuleOp module, RangeMap &ranges) {
  SmallVector<std::pair<Value, Range>> found;
  SmallVector<Operation *> casts;
  auto look = [&](ValueRange values) {
    for (Value value : values)
      if (auto type = getCalibratedType(value.getType()))
        found.emplace_back(value, Range{type.getMin(), type.getMax()});
  };
  module.walk([&](Block *block) {
    look(block->getArguments());
    for (Operation &op : *block) {
      look(op.getResults());
      if (isa<quant::QuantizeCastOp, quant::DequantizeCastOp, tensor::BitcastOp,
              UnrealizedConversionCastOp>(op) &&
          (llvm::any_of(op.getOperandTypes(), getCalibratedType) ||
           llvm::any_of(op.getResultTypes(), getCalibratedType)))
        casts.push_back(&op);
    }
  });
  if (found.empty())
    return success();

  AttrTypeReplacer replacer;
  replacer.addReplacement([](quant::CalibratedQuantizedType type) {
    return type.getExpressedType();
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  for (auto &entry : found) {
    FailureOr<Range> range =
        checkForeignRange(entry.second, "a calibrated type",
                          [&] { return entry.first.getLoc(); });
    if (failed(range))
      return failure();
    record(ranges, entry.first, *range);
  }
  for (Operation *cast : casts)
    if (keepsType(cast))
      eraseIdentity(cast, ranges);
  return success();
}

/// Reads `layerStats`. `axisStats` is ignored.
static LogicalResult takeStatsOp(Operation *op, RangeMap &ranges) {
  auto bounds = op->getAttrOfType<DenseFPElementsAttr>("layerStats");
  if (!keepsType(op) || !bounds || bounds.size() != 2)
    return emitError(op->getLoc())
           << "expected '" << op->getName()
           << "' to have one operand, a result of the same type, and "
              "layerStats = dense<[min, max]> : tensor<2xf32>";
  auto values = bounds.getValues<FloatAttr>();
  FailureOr<Range> range = checkForeignRange(
      {values[0].getValueAsDouble(), values[1].getValueAsDouble()},
      "'layerStats'", [&] { return op->getLoc(); });
  if (failed(range))
    return failure();
  record(ranges, op->getOperand(0), *range);
  eraseIdentity(op, ranges);
  return success();
}

/// Removes the attributes on `op`, and on its signature if it is a function.
static LogicalResult takeAttributes(Operation *op, RangeMap &ranges) {
  auto take = [&](Attribute stats, ValueRange values) {
    if (!stats)
      return success();
    // The verifier has not seen these if the dialect came from a plugin.
    FailureOr<SmallVector<Stats>> parsed = parseStats(
        stats, values.getTypes(), [&] { return emitError(op->getLoc()); });
    if (failed(parsed))
      return failure();
    for (auto [value, range] : llvm::zip_equal(values, *parsed))
      record(ranges, value, range);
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

FailureOr<RangeMap> takeStats(ModuleOp module) {
  RangeMap ranges;
  if (failed(takeCalibratedTypes(module, ranges)))
    return failure();
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (failed(takeAttributes(op, ranges)))
      return failure();
    StringRef name = op->getName().getStringRef();
    return name == "quantfork.stats" || name == "quant.stats" ||
                   name == "quantization.stats"
               ? takeStatsOp(op, ranges)
               : success();
  });
  if (result.wasInterrupted())
    return failure();
  return ranges;
}

void attachStats(ModuleOp module, const RangeMap &ranges) {
  auto build = [&](ValueRange values) {
    return buildStats(
        module.getContext(),
        llvm::map_to_vector(values, [&](Value v) { return ranges.lookup(v); }));
  };
  module.walk([&](Operation *op) {
    if (Attribute stats = build(op->getResults()))
      op->setDiscardableAttr(kStatsAttrName, stats);
    auto function = dyn_cast<FunctionOpInterface>(op);
    if (!function || function.isExternal())
      return;
    for (BlockArgument argument : function.getArguments())
      if (Attribute stats = build(argument))
        function.setArgAttr(argument.getArgNumber(), kStatsAttrName, stats);
  });
}

} // namespace mlir::minmax
