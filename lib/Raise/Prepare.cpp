#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Constants.h"
#include "minmax/Dialect/Inlining.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Dialect/Shapes.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_PREPAREPASS
#include "minmax/Passes.h.inc"

static bool isOtherFloat(Type type) {
  return isa<Float16Type, BFloat16Type, Float64Type>(
      getElementTypeOrSelf(type));
}

static Type toF32(Type type) {
  if (!isOtherFloat(type))
    return type;
  Type f32 = Float32Type::get(type.getContext());
  return isa<ShapedType>(type) ? cast<ShapedType>(type).clone(f32) : f32;
}

static Operation *cloneInF32(ImplicitLocOpBuilder &b, Operation *op);

/// The value of a uniform f64 constant, if an f32 holds it exactly.
static std::optional<float> getNarrowConstant(Value value) {
  auto splat = dyn_cast_if_present<FloatAttr>(getSplatValue(value));
  if (!splat || !splat.getType().isF64())
    return std::nullopt;
  auto narrow = static_cast<float>(splat.getValueAsDouble());
  return narrow == splat.getValueAsDouble() ? std::optional(narrow)
                                            : std::nullopt;
}

static Value getF32(ImplicitLocOpBuilder &b, Value value) {
  if (!isOtherFloat(value.getType()))
    return value;
  if (Value source = getCastSource(value); source && isF32Tensor(source))
    return source;
  if (isa_and_present<tensor::EmptyOp, linalg::FillOp>(value.getDefiningOp()))
    return cloneInF32(b, value.getDefiningOp())->getResult(0);
  if (std::optional<float> number = getNarrowConstant(value))
    return createConstant(b, shapeOf(value), std::vector{*number});
  return castFloats(b, value, b.getF32Type());
}

static Operation *cloneInF32(ImplicitLocOpBuilder &b, Operation *op) {
  IRMapping mapping;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (!op->isAncestor(operand.getParentRegion()->getParentOp()) &&
          !mapping.contains(operand))
        mapping.map(operand, getF32(b, operand));
  });
  Operation *copy = b.clone(*op, mapping);
  copy->walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setType(toF32(argument.getType()));
  });
  copy->walk([&](Operation *inner) {
    for (Value result : inner->getResults())
      result.setType(toF32(result.getType()));
    // Scalar constants, and TOSA's clamp bounds and accumulator types.
    for (NamedAttribute named : inner->getAttrDictionary()) {
      if (auto real = dyn_cast<FloatAttr>(named.getValue());
          real && !isa<PinOp>(inner))
        inner->setAttr(
            named.getName(),
            b.getFloatAttr(toF32(real.getType()), real.getValueAsDouble()));
      if (auto type = dyn_cast<TypeAttr>(named.getValue()))
        inner->setAttr(named.getName(), TypeAttr::get(toF32(type.getValue())));
    }
    if (isa<arith::ExtFOp, arith::TruncFOp>(inner) &&
        inner->getOperand(0).getType() == inner->getResult(0).getType()) {
      inner->replaceAllUsesWith(inner->getOperands());
      inner->erase();
    }
  });
  return copy;
}

static bool shouldMoveToF32(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  bool isKnown = dialect == "linalg" || dialect == "tensor" ||
                 (dialect == "tosa" && op->getNumOperands() != 0 &&
                  op->getNumRegions() == 0) ||
                 isa<PinOp>(op);
  auto isOtherTensor = [](Type type) {
    return isa<RankedTensorType>(type) && isOtherFloat(type);
  };
  auto types = llvm::to_vector(
      llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()));
  if (!isKnown ||
      isa<tensor::EmptyOp, linalg::FillOp, tensor::ExtractOp, tensor::DimOp>(
          op) ||
      llvm::none_of(types, isOtherTensor) ||
      llvm::any_of(types, llvm::IsaPred<UnrankedTensorType, BaseMemRefType>))
    return false;

  // True f64 data keeps its precision.
  bool compares = isa<tosa::EqualOp, tosa::GreaterOp, tosa::GreaterEqualOp>(op);
  auto isOwnF64 = [&](Value value) {
    return isa<TensorType>(value.getType()) &&
           getElementTypeOrSelf(value).isF64() && !getCastSource(value) &&
           !(compares && getNarrowConstant(value)) &&
           !isa_and_present<tensor::EmptyOp, linalg::FillOp>(
               value.getDefiningOp());
  };
  bool hasF64 = llvm::any_of(
      types, [](Type type) { return getElementTypeOrSelf(type).isF64(); });
  if (hasF64 && llvm::none_of(op->getOperands(), [](Value value) {
        return isF32Tensor(value) || getCastSource(value);
      }))
    return false;
  return !containsOp(op, [&](Operation *inner) {
    bool dependsOnBits =
        isa<arith::BitcastOp, tensor::BitcastOp, CallOpInterface>(inner);
    return dependsOnBits || llvm::any_of(inner->getOperands(), isOwnF64);
  });
}

static Value moveToF32(ImplicitLocOpBuilder &b, Operation *op) {
  if (!shouldMoveToF32(op))
    return {};
  Operation *copy = cloneInF32(b, op);
  SmallVector<Value> results;
  for (auto [old, wide] :
       llvm::zip_equal(op->getResults(), copy->getResults())) {
    results.push_back(old.getType() == wide.getType()
                          ? wide
                          : castFloats(b, wide, getElementTypeOrSelf(old)));
    old.replaceAllUsesWith(results.back());
  }
  // Assertions in its body, which the copy repeats, would keep the op alive.
  op->walk([](cf::AssertOp check) { check.erase(); });
  return results.front();
}

/// An op with an integer form of its own must last until `make-integer`.
static Value expandEarly(ImplicitLocOpBuilder &b, Operation *op) {
  auto known = dyn_cast<QuantizableOpInterface>(op);
  return known && !known.getIntegerForm() ? known.expand(b) : Value();
}

namespace {
struct Prepare : impl::PreparePassBase<Prepare> {
  void runOnOperation() override {
    rewriteInOrder(getOperation(), expandEarly);
    inlineHelpers(getOperation());
    rewriteInOrder(getOperation(), moveToF32);
  }
};
} // namespace

} // namespace mlir::minmax
