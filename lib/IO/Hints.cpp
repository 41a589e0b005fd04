#include "Hints.h"

#include "minmax/Numerics/HostTensor.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

static bool hasSampleShape(ArrayRef<int64_t> shape, ArrayRef<int64_t> wanted) {
  if (shape.size() == wanted.size() + 1)
    return succeeded(verifyCompatibleShape(shape.drop_front(), wanted));
  return shape.size() == wanted.size() &&
         (shape.empty() || succeeded(verifyCompatibleShape(
                               shape.drop_front(), wanted.drop_front())));
}

bool holdsSamples(RankedTensorType found, RankedTensorType argument) {
  return found.getNumElements() != 0 &&
         isa<FloatType>(found.getElementType()) ==
             isa<FloatType>(argument.getElementType()) &&
         hasSampleShape(found.getShape(), argument.getShape());
}

static StringRef explainElements(Type found, Type wanted) {
  if (isa<FloatType>(found) == isa<FloatType>(wanted))
    return "";
  if (found.isUnsignedInteger(8))
    return "; if these are uint8 pixels, convert them to floats, and scale and "
           "normalize them as in training";
  if (isa<FloatType>(wanted))
    return "; the argument takes floats, so convert the integers";
  return wanted.isInteger(8)
             ? "; the argument takes integers: with quantized-io, the codes "
               "round(x / io.scale) + io.zero_point"
             : "; the argument takes integers, not floats";
}

static std::string explainShape(ArrayRef<int64_t> found,
                                ArrayRef<int64_t> wanted) {
  if (hasSampleShape(found, wanted))
    return "";
  Shape shape(found);
  std::string hints;
  if (shape.size() + 1 == wanted.size()) {
    shape.insert(shape.begin(), 1);
    hints = "; it lacks the first axis, of samples, which x[None] adds";
  }
  if (hasSampleShape(shape, wanted))
    return hints;
  if (wanted.size() < 3 || shape.size() < wanted.size())
    return "";
  auto channels = static_cast<int64_t>(shape.size() - wanted.size() + 1),
       last = static_cast<int64_t>(shape.size() - 1);
  for (bool isLast : {true, false}) {
    Shape order = llvm::to_vector(llvm::seq(last + 1));
    std::rotate(&order[channels], &order[isLast ? last : channels + 1],
                order.end());
    if (hasSampleShape(llvm::map_to_vector(
                           order, [&](int64_t axis) { return shape[axis]; }),
                       wanted))
      return hints + llvm::formatv("; it looks channels-{0}, and the model "
                                   "takes channels-{1}: try x.transpose({2})",
                                   isLast ? "last" : "first",
                                   isLast ? "first" : "last",
                                   llvm::make_range(order.begin(), order.end()))
                         .str();
  }
  return "";
}

std::string explainMismatch(RankedTensorType found, const Entry &entry,
                            size_t index) {
  for (auto [other, type] : llvm::enumerate(entry.type.getInputs()))
    if (other != index && holdsSamples(found, cast<RankedTensorType>(type)))
      return "; it would fit " + entry.describeArgument(other) +
             ", so check the order of the inputs";
  auto wanted = cast<RankedTensorType>(entry.type.getInput(index));
  return explainShape(found.getShape(), wanted.getShape()) +
         explainElements(found.getElementType(), wanted.getElementType()).str();
}

} // namespace mlir::minmax
