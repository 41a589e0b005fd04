#include "ElementTypes.h"

#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Shapes.h"
#include "minmax/Dialect/StoredCodes.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::minmax {

static StringRef describe(Element element) {
  constexpr StringLiteral kNames[] = {"f32",
                                      "i8",
                                      "i32",
                                      "quant i8",
                                      "per-channel quant i8",
                                      "quant i32",
                                      "per-channel quant i32",
                                      "an unsupported quant type"};
  return kNames[static_cast<size_t>(element)];
}

static Element classify(Type type) {
  Type element = getElementTypeOrSelf(type);
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  if (!quantized)
    return element.isF32()
               ? Element::F32
               : (element.isInteger(8) ? Element::I8 : Element::I32);
  unsigned width = quantized.getStorageTypeIntegralWidth();
  bool isSums = width == 32 && quantized.isSigned();
  if (!quantized.getExpressedType().isF32() ||
      (!isSums && (width < 2 || width > 8)))
    return Element::Other;
  if (auto channels = dyn_cast<quant::UniformQuantizedPerAxisType>(element)) {
    if (isSums && llvm::any_of(channels.getZeroPoints(),
                               [](int64_t z) { return z != 0; }))
      return Element::Other;
    return isSums ? Element::Q32Channels : Element::Q8Channels;
  }
  // Upstream lets through a NaN scale and a zero point out of range.
  auto uniform = dyn_cast<quant::UniformQuantizedType>(element);
  if (!uniform || !std::isnormal(static_cast<float>(uniform.getScale())) ||
      !llvm::isIntN(std::min(width, 8U),
                    uniform.getZeroPoint() - getStorageOffset(element)))
    return Element::Other;
  return isSums ? Element::Q32 : Element::Q8;
}

static bool scalesLastAxis(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto channels =
      dyn_cast<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(type));
  return tensor && channels &&
         channels.getQuantizedDimension() + 1 == tensor.getRank() &&
         std::cmp_equal(channels.getScales().size(),
                        tensor.getShape().back()) &&
         llvm::all_equal(channels.getZeroPoints());
}

bool hasChannelScales(Type type) {
  if (!scalesLastAxis(type) || classify(type) != Element::Q8Channels)
    return false;
  auto channels =
      cast<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(type));
  return llvm::isIntN(channels.getStorageTypeIntegralWidth(),
                      channels.getZeroPoints().front() -
                          getStorageOffset(channels)) &&
         llvm::all_of(channels.getScales(), [](double scale) {
           return std::isnormal(static_cast<float>(scale));
         });
}

bool givesChannelScales(Operation *op) {
  return takesChannelScales(op) ||
         isa<ConvOp, LinearOp, MatmulOp, MulOp, NormOp>(op);
}

bool takesChannelScales(Operation *op) {
  if (!isa<MaxPoolOp, SumPoolOp>(op))
    return isa<AddOp, SubOp, AffineOp, ClampOp, RequantizeOp>(op);
  Window window = getWindow(op);
  return !window.empty() && window.back().isTrivial() &&
         (op->getNumOperands() == 1 || (isConstant(op->getOperand(1)) &&
                                        evaluate(op->getOperand(1)).isSplat()));
}

bool isFloatToFloat(Operation *op, size_t count) {
  return isF32Tensor(op->getResult(0)) &&
         llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
           return isF32Tensor(operand.get()) ||
                  (operand.getOperandNumber() < count &&
                   isQuantized(operand.get().getType()));
         });
}

LogicalResult verifyElements(Operation *op,
                             std::initializer_list<Signature> forms) {
  SmallVector<Element> actual =
      llvm::map_to_vector(op->getOperandTypes(), classify);
  actual.push_back(classify(op->getResult(0).getType()));
  for (auto [element, type] : llvm::zip(actual, op->getOperandTypes()))
    if (hasChannelScales(type) && takesChannelScales(op))
      element = Element::Q8;
  if (hasChannelScales(op->getResult(0).getType()) && givesChannelScales(op))
    actual.back() = Element::Q8;
  if (llvm::any_of(forms,
                   [&](Signature form) { return llvm::equal(form, actual); }))
    return success();

  InFlightDiagnostic error = op->emitOpError("expected elements ");
  auto print = [&](ArrayRef<Element> form) {
    error << "(";
    llvm::interleaveComma(llvm::map_range(form.drop_back(), describe), error);
    error << ") -> " << describe(form.back());
  };
  llvm::interleave(forms, print, [&] { error << " or "; });
  error << ", but got ";
  print(actual);
  return error;
}

using E = Element;

LogicalResult verifyMovedElements(Operation *op) {
  return verifyElements(op, {{E::F32, E::F32}, {E::Q8, E::Q8}, {E::I8, E::I8}});
}

} // namespace mlir::minmax
