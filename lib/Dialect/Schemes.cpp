#include "minmax/Dialect/Schemes.h"

#include "minmax/Dialect/Stats.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::minmax {

Attribute SchemeAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  std::string settings;
  if (parser.parseLess() || parser.parseString(&settings) ||
      parser.parseGreater())
    return {};
  Scheme scheme;
  if (llvm::Error error = scheme.apply(settings)) {
    parser.emitError(loc, llvm::toString(std::move(error)));
    return {};
  }
  return get(parser.getContext(), scheme);
}

void SchemeAttr::print(AsmPrinter &printer) const {
  printer << "<\"" << StringRef(getValue().getSettings()).ltrim() << "\">";
}

SchemeAttr getSchemeAttr(Operation *op) {
  if (auto scheme = op->getAttrOfType<SchemeAttr>(kSchemeAttrName))
    return scheme;
  auto module = op->getParentOfType<ModuleOp>();
  return module ? getSchemeAttr(module) : nullptr;
}

Scheme getScheme(Operation *op) {
  SchemeAttr scheme = getSchemeAttr(op);
  return scheme ? scheme.getValue() : Scheme();
}

void setScheme(Operation *op, const Scheme &scheme) {
  op->setAttr(kSchemeAttrName, SchemeAttr::get(op->getContext(), scheme));
}

void addSettings(Operation *op, StringRef settings) {
  Scheme scheme = getScheme(op);
  llvm::cantFail(scheme.apply(settings));
  setScheme(op, scheme);
}

bool isFiner(const Scheme &lhs, const Scheme &rhs) {
  auto rank = [](const Scheme &s) {
    return std::tuple(s.activations.bits, !s.activations.isSymmetric,
                      -s.activations.kind, -static_cast<int>(s.rangeMethod),
                      s.percentile, s.clip.max, -s.clip.min);
  };
  return rank(lhs) > rank(rhs);
}

std::optional<Scheme> findTensorScheme(Value tensor) {
  constexpr size_t kMaxSearch = 32;
  std::optional<Scheme> finest;
  SmallVector<Value> reached{tensor};
  for (size_t i = 0; i < std::min(reached.size(), kMaxSearch); ++i) {
    for (OpOperand &use : reached[i].getUses()) {
      auto user = dyn_cast<QuantizableOpInterface>(use.getOwner());
      OperandRole role = user ? user.getOperandRole(use.getOperandNumber())
                              : OperandRole::Parameter;
      if (role == OperandRole::Mask)
        return std::nullopt;
      if (isa<PinOp>(use.getOwner()) || role == OperandRole::SharedScale ||
          role == OperandRole::Rescaled) {
        reached.push_back(use.getOwner()->getResult(0));
      } else if (role == OperandRole::Activation) {
        Scheme own = getScheme(user);
        if (own.isStatic() && (!finest || isFiner(own, *finest)))
          finest = own;
      }
    }
  }
  if (finest)
    return finest;
  Value source = unpin(tensor);
  return getScheme(isa<OpResult>(source)
                       ? source.getDefiningOp()
                       : source.getParentBlock()->getParentOp());
}

Type getFormatType(MLIRContext *context, Format format) {
  if (format.isFloat8())
    return format.kind == Format::E4M3 ? Type(Float8E4M3FNType::get(context))
                                       : Float8E5M2Type::get(context);
  return IntegerType::get(context, format.bits,
                          format.kind == Format::Unsigned
                              ? IntegerType::Unsigned
                              : IntegerType::Signless);
}

std::optional<Format> getFormat(Type type, bool isSymmetric) {
  if (isa<Float8E4M3FNType, Float8E5M2Type>(type))
    return Format{isa<Float8E5M2Type>(type) ? Format::E5M2 : Format::E4M3, 8,
                  true};
  auto integer = dyn_cast<IntegerType>(type);
  if (!integer || integer.getWidth() < 2 || integer.getWidth() > 16)
    return std::nullopt;
  return Format{integer.isUnsigned() ? Format::Unsigned : Format::Signed,
                static_cast<int>(integer.getWidth()), isSymmetric};
}

} // namespace mlir::minmax
