#include "Raise.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Builders.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {
namespace {

/// Rebuilds the scalar body of a parallel linalg op out of tensor ops.
class BodyLifter {
public:
  BodyLifter(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
             const Operand &output)
      : b(b), op(op), layout(getGroups(output)) {}

  /// As affine, clamp and binary ops, which fold into their neighbours.
  Value lift(Value scalar) {
    if (auto known = lifted.find(scalar); known != lifted.end())
      return known->second;
    Value tensor;
    if (scalar.getParentBlock() == op.getBlock() && scalar.getType().isF32())
      tensor = isa<BlockArgument>(scalar)
                   ? liftArgument(cast<BlockArgument>(scalar))
                   : liftOp(scalar.getDefiningOp());
    return lifted[scalar] = tensor;
  }

  /// As one map, which can hold any scalar ops.
  Value liftAsMap(Value scalar) {
    SmallVector<Value> inputs;
    SmallVector<Value> scalars;
    for (BlockArgument argument : op.getBlock()->getArguments()) {
      if (argument.use_empty() || getScalar(argument))
        continue;
      inputs.push_back(lift(argument));
      scalars.push_back(argument);
    }
    if (inputs.empty() || llvm::is_contained(inputs, Value()) || !canCopyBody())
      return {};
    // One tensor given twice is still one input.
    SetVector<Value> distinct(inputs.begin(), inputs.end());
    return createMap(b, distinct.getArrayRef(), [&](ArrayRef<Expr> arguments) {
      IRMapping mapping;
      for (auto [from, input] : llvm::zip_equal(scalars, inputs))
        mapping.map(
            from,
            Value(arguments[llvm::find(distinct, input) - distinct.begin()]));
      for (Operation &inner : op.getBlock()->without_terminator()) {
        for (Value operand : inner.getOperands())
          if (!mapping.contains(operand))
            mapping.map(operand, copyConstant(operand));
        b.clone(inner, mapping);
      }
      return mapping.lookup(scalar);
    });
  }

private:
  /// A constant of the body, laid out like the result.
  std::optional<HostTensor> getConstant(Value scalar) {
    if (!isConstantInBody(op, scalar))
      return std::nullopt;
    HostTensor byLoop = evaluateInBody(op, scalar);
    Shape loopStrides = broadcastStrides(byLoop.shape), shape, strides;
    for (const auto &group : layout) {
      shape.push_back(group.empty() ? 1 : byLoop.shape[group.front()]);
      strides.push_back(group.empty() ? 0 : loopStrides[group.front()]);
    }
    return byLoop.gather(shape, strides);
  }

  std::optional<float> getScalar(Value scalar) {
    std::optional<HostTensor> constant =
        isa<FloatType>(scalar.getType()) ? getConstant(scalar) : std::nullopt;
    if (constant && constant->isSplat())
      return constant->values.front();
    return std::nullopt;
  }

  bool canCopyBody() {
    return llvm::all_of(op.getBlock()->without_terminator(), [&](auto &inner) {
      // A map could not check its divisor.
      bool mayTrap = dividesIntegers(&inner) &&
                     getConstantIntValue(inner.getOperand(1)) < 1;
      return isScalarOp(&inner) && !mayTrap &&
             llvm::all_of(inner.getOperands(), [&](Value operand) {
               return operand.getParentBlock() == op.getBlock() ||
                      matchPattern(operand, m_Constant()) || getScalar(operand);
             });
    });
  }

  Value copyConstant(Value scalar) {
    if (matchPattern(scalar, m_Constant()))
      return b.clone(*scalar.getDefiningOp())->getResult(0);
    return emitConstant(b, scalar.getType(), getScalar(scalar).value_or(0));
  }

  Value liftArgument(BlockArgument argument) {
    std::optional<Operand> operand =
        describeOperand(op, *op.getMatchingOpOperand(argument));
    if (!operand || operand->slides())
      return {};
    return regroup(b, lookThroughBroadcasts(*operand), layout);
  }

  Value liftOp(Operation *scalar) {
    return TypeSwitch<Operation *, Value>(scalar)
        .Case([&](arith::AddFOp add) { return liftSum<AddOp>(add, 1); })
        .Case([&](arith::SubFOp sub) { return liftSum<SubOp>(sub, -1); })
        .Case([&](arith::MulFOp mul) { return liftProduct(mul); })
        .Case([&](arith::DivFOp div) { return liftQuotient(div); })
        .Case([&](arith::NegFOp neg) {
          return liftAffine(neg.getOperand(), splat(-1), splat(0));
        })
        .Case<arith::MaximumFOp, arith::MaxNumFOp, arith::MinimumFOp,
              arith::MinNumFOp>([&](auto bound) {
          return liftBound(bound.getLhs(), bound.getRhs(),
                           isa<arith::MaximumFOp, arith::MaxNumFOp>(scalar),
                           isa<arith::MaxNumFOp, arith::MinNumFOp>(scalar));
        })
        .Case([&](arith::SelectOp select) { return liftSelect(select); })
        .Default(Value());
  }

  HostTensor splat(float value) {
    return HostTensor::splat(value, layout.size());
  }

  Value liftAffine(Value scalar, const HostTensor &scale,
                   const HostTensor &shift) {
    Value input = lift(scalar);
    return input ? createAffine(b, input, scale, shift) : Value();
  }

  template <typename Op>
  Value liftBinary(Operation *scalar) {
    Value lhs = lift(scalar->getOperand(0)), rhs = lift(scalar->getOperand(1));
    return lhs && rhs ? createPointwise<Op>(b, lhs, rhs) : Value();
  }

  /// `lhs + sign * rhs`.
  template <typename Op>
  Value liftSum(Operation *sum, float sign) {
    Value lhs = sum->getOperand(0), rhs = sum->getOperand(1);
    if (std::optional<HostTensor> shift = getConstant(rhs))
      return liftAffine(lhs, splat(1), *shift * splat(sign));
    if (std::optional<HostTensor> shift = getConstant(lhs))
      return liftAffine(rhs, splat(sign), *shift);
    return liftBinary<Op>(sum);
  }

  Value liftProduct(arith::MulFOp mul) {
    if (std::optional<HostTensor> scale = getConstant(mul.getRhs()))
      return liftAffine(mul.getLhs(), *scale, splat(0));
    if (std::optional<HostTensor> scale = getConstant(mul.getLhs()))
      return liftAffine(mul.getRhs(), *scale, splat(0));
    return liftBinary<MulOp>(mul);
  }

  Value liftQuotient(arith::DivFOp div) {
    std::optional<HostTensor> divisor = getConstant(div.getRhs());
    if (!divisor)
      return {};
    HostTensor scale = *divisor;
    bool isExact = true;
    for (float &value : scale.values) {
      isExact &= APFloat(value).getExactInverse(nullptr);
      value = 1 / value;
    }
    Value quotient =
        scale.isFinite() ? liftAffine(div.getLhs(), scale, splat(0)) : Value();
    if (quotient && !isExact) {
      ImplicitLocOpBuilder early(b.getLoc(), quotient.getDefiningOp());
      quotient.getDefiningOp<AffineOp>().getDivisorMutable().assign(
          createConstant(early, *divisor));
    }
    return quotient;
  }

  /// The greater of two scalars, or else the lesser, if one is a constant.
  /// With `dropsNaN`, that constant also takes the place of NaN.
  Value liftBound(Value lhs, Value rhs, bool isFloor, bool dropsNaN) {
    if (getScalar(lhs))
      std::swap(lhs, rhs);
    std::optional<float> bound = getScalar(rhs);
    Value input = bound && !std::isnan(*bound) ? lift(lhs) : Value();
    if (!input)
      return {};
    return createClamp(b, input, isFloor ? *bound : -INFINITY,
                       isFloor ? INFINITY : *bound,
                       dropsNaN ? bound : std::nullopt);
  }

  /// PyTorch spells a maximum or minimum as a compare and a select.
  Value liftSelect(arith::SelectOp select) {
    auto compare = select.getCondition().getDefiningOp<arith::CmpFOp>();
    if (!compare)
      return {};
    using P = arith::CmpFPredicate;
    bool isGreater = llvm::is_contained({P::OGT, P::OGE, P::UGT, P::UGE},
                                        compare.getPredicate());
    bool isLess = llvm::is_contained({P::OLT, P::OLE, P::ULT, P::ULE},
                                     compare.getPredicate());
    auto same = [&](Value x, Value y) {
      return x == y || (getScalar(x) && getScalar(x) == getScalar(y));
    };
    Value yes = select.getTrueValue(), no = select.getFalseValue();
    bool inOrder = same(yes, compare.getLhs()) && same(no, compare.getRhs());
    bool swapped = same(yes, compare.getRhs()) && same(no, compare.getLhs());
    if (!(isGreater || isLess) || !(inOrder || swapped))
      return {};
    bool holdsForNaN = arith::applyCmpPredicate(compare.getPredicate(),
                                                APFloat(NAN), APFloat(NAN));
    return liftBound(
        yes, no, /*isFloor=*/isGreater == inOrder,
        /*dropsNaN=*/getScalar(holdsForNaN ? yes : no).has_value());
  }

  ImplicitLocOpBuilder &b;
  linalg::LinalgOp op;
  Groups layout;
  DenseMap<Value, Value> lifted;
};

} // namespace

Value raiseElementwise(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                       const Operand &output) {
  // Lifting recurses through the body.
  constexpr size_t kMaxLiftedOps = 64;
  BodyLifter lifter(b, op, output);
  Value yielded = op.getBlock()->back().getOperand(0);
  Value result = op.getBlock()->getOperations().size() <= kMaxLiftedOps
                     ? lifter.lift(yielded)
                     : Value();
  if (!result)
    result = lifter.liftAsMap(yielded);
  if (!result)
    return {};
  // An axis that no input spans is a broadcast, for the op's users to absorb.
  for (auto [own, wanted] :
       llvm::zip_equal(shapeOf(result), shapeOf(output.value)))
    if (own == 1 && wanted != 1)
      return {};
  return result;
}

} // namespace mlir::minmax
