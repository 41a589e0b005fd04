#include "minmax/Dialect/Queries.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Shapes.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace mlir::minmax {

bool containsOp(Operation *root, function_ref<bool(Operation *)> predicate) {
  return root
      ->walk([&](Operation *op) {
        return predicate(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool isQuantizedModel(Operation *root) {
  return root->hasAttr(kTargetAttrName) || containsOp(root, [](Operation *op) {
           return isa<DequantizeOp>(op) ||
                  llvm::any_of(op->getResultTypes(), [](Type type) {
                    Type element = getElementTypeOrSelf(type);
                    return isa<TensorType>(type) &&
                           (element.isSignlessInteger(8) ||
                            isa<quant::QuantizedType>(element));
                  });
         });
}

bool isTosaContraction(Operation *op) {
  return isa<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
             tosa::TransposeConv2DOp, tosa::MatMulOp>(op);
}

bool isKernel(Operation *op) { return op->hasAttr(kKernelAttrName); }

std::string describePlace(Location loc) {
  if (auto named = loc->findInstanceOf<NameLoc>())
    return named.getName().str();
  if (auto position = loc->findInstanceOf<FileLineColLoc>())
    return "line " + std::to_string(position.getLine());
  return "";
}

std::string withPlace(const Twine &message, Location loc) {
  std::string text = message.str(), place = describePlace(loc);
  return place.empty() || StringRef(text).ends_with(")")
             ? text
             : text + " (" + place + ")";
}

std::string describeArgument(unsigned index, ArrayRef<Location> places) {
  std::string text = "argument " + std::to_string(index);
  auto named = Location(places[index])->findInstanceOf<NameLoc>();
  // torch-mlir gives each argument the name of the first.
  if (!named || llvm::is_contained(places.take_front(index), places[index]))
    return text;
  return text + " '" + named.getName().str() + "'";
}

std::string describeArgument(BlockArgument argument) {
  return describeArgument(
      argument.getArgNumber(),
      llvm::map_to_vector(argument.getOwner()->getArguments(),
                          [](Value each) { return each.getLoc(); }));
}

LayerSize measureProduct(Operation *product) {
  // Costs are only ever compared, so any usual length will do.
  auto count = [](ArrayRef<int64_t> shape) {
    constexpr double kLength = 64;
    double all = 1;
    for (auto [axis, size] : llvm::enumerate(shape))
      all *= ShapedType::isStatic(size) ? static_cast<double>(size)
             : axis == 0                ? 1
                                        : kLength;
    return all;
  };
  ArrayRef<int64_t> lhs = shapeOf(product->getOperand(0)),
                    rhs = shapeOf(product->getOperand(1));
  double results = count(shapeOf(product->getResult(0)));
  if (isa<MatmulOp>(product))
    return {results * count({1, lhs.back()}), results, count(lhs) + count(rhs)};
  return {results * count(rhs.drop_front()), results, count(lhs), count(rhs)};
}

bool isTosa(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect());
}

bool isRelu(Operation *op) {
  auto clamp = dyn_cast_if_present<ClampOp>(op);
  // Front ends write the largest float where they mean no bound.
  return clamp && clamp.getMin().isZero() &&
         clamp.getMax().convertToFloat() >= std::numeric_limits<float>::max() &&
         clamp.getNaNResult().value_or(0) == 0;
}

} // namespace mlir::minmax
