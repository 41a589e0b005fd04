#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

#include "minmax/Dialect/Dialect.cpp.inc"
#include "minmax/Dialect/Enums.cpp.inc"
#include "minmax/Dialect/Interfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "minmax/Dialect/Attributes.cpp.inc"
#define GET_OP_CLASSES
#include "minmax/Dialect/Ops.cpp.inc"

namespace mlir::minmax {

namespace {
/// A type with a scale per group can fill megabytes, so it is printed once.
struct Aliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::getAlias;
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Type type, raw_ostream &os) const override {
    if (!isa<quant::UniformQuantizedSubChannelType>(type))
      return AliasResult::NoAlias;
    os << "groups";
    return AliasResult::OverridableAlias;
  }
};
} // namespace

void MinMaxDialect::initialize() {
  addInterfaces<Aliases>();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "minmax/Dialect/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "minmax/Dialect/Ops.cpp.inc"
      >();
  attachTensorModels(*getContext());
}

// These attributes are not the ops' properties, whose list is part of the
// bytecode format.
static constexpr StringLiteral kNaNAttrName = "nan",
                               kIgnoresNaNAttrName = "ignores_nan";

std::optional<float> ClampOp::getNaNResult() {
  auto value = (*this)->getAttrOfType<FloatAttr>(kNaNAttrName);
  if (!value || !getType().getElementType().isF32())
    return std::nullopt;
  return static_cast<float>(value.getValueAsDouble());
}

void ClampOp::setNaNResult(std::optional<float> value) {
  if (value)
    (*this)->setAttr(kNaNAttrName, Builder(*this).getF32FloatAttr(*value));
}

bool MaxPoolOp::ignoresNaN() {
  return (*this)->hasAttr(kIgnoresNaNAttrName) &&
         getType().getElementType().isF32();
}

void MaxPoolOp::setIgnoresNaN() {
  (*this)->setAttr(kIgnoresNaNAttrName, UnitAttr::get(getContext()));
}

static LogicalResult verifyAttribute(NamedAttribute attribute, TypeRange types,
                                     EmitError emitError) {
  if (attribute.getName() != kStatsAttrName)
    return emitError() << "unknown attribute '"
                       << attribute.getName().getValue() << "'; expected '"
                       << kStatsAttrName << "'";
  return parseStats(attribute.getValue(), types, emitError);
}

LogicalResult MinMaxDialect::verifyOperationAttribute(Operation *op,
                                                      NamedAttribute attr) {
  if (llvm::is_contained({kFeaturesAttrName, kDescriptionAttrName,
                          kMultiplyAddsAttrName, kFloatAttrName},
                         attr.getName().getValue()))
    return success();
  if (attr.getName() == kSchemeAttrName)
    return isa<SchemeAttr>(attr.getValue())
               ? success()
               : emitError(op->getLoc())
                     << "expected a scheme such as "
                        "#minmax.scheme<\"weight-type=i4\">";
  return verifyAttribute(attr, op->getResultTypes(),
                         [&] { return emitError(op->getLoc()); });
}

LogicalResult MinMaxDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                      unsigned index,
                                                      NamedAttribute attr) {
  return verifyAttribute(
      attr, cast<FunctionOpInterface>(op).getArgumentTypes()[index],
      [&] { return emitError(op->getLoc()) << "argument " << index << ": "; });
}

LogicalResult MinMaxDialect::verifyRegionResultAttribute(Operation *op,
                                                         unsigned,
                                                         unsigned index,
                                                         NamedAttribute attr) {
  return verifyAttribute(
      attr, cast<FunctionOpInterface>(op).getResultTypes()[index],
      [&] { return emitError(op->getLoc()) << "result " << index << ": "; });
}

} // namespace mlir::minmax
