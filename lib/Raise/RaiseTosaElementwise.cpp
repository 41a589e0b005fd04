#include "RaiseTosa.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {

using B = ImplicitLocOpBuilder;

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// `lhs + sign * rhs`.
template <typename Op>
static Value raiseSum(B &b, Value lhs, Value rhs, float sign) {
  if (isConstant(rhs))
    return createAffine(b, lhs, splatLike(lhs, 1),
                        evaluateBeside(rhs, lhs) * splatLike(rhs, sign));
  if (isConstant(lhs))
    return createAffine(b, rhs, splatLike(rhs, sign), evaluateBeside(lhs, rhs));
  return createPointwise<Op>(b, lhs, rhs);
}

static Value raiseProduct(B &b, Value lhs, Value rhs) {
  if (!isConstant(rhs))
    std::swap(lhs, rhs);
  if (isConstant(rhs))
    return createAffine(b, lhs, evaluateBeside(rhs, lhs), splatLike(lhs, 0));
  return createPointwise<MulOp>(b, lhs, rhs);
}

static float readBound(Attribute attr) {
  return static_cast<float>(cast<FloatAttr>(attr).getValueAsDouble());
}

//===----------------------------------------------------------------------===//
// Maps
//===----------------------------------------------------------------------===//

/// A map of those `operands` that vary, or a constant if none does.
static Value raiseAsMap(B &b, ValueRange operands,
                        function_ref<Expr(ArrayRef<Expr>)> emitBody) {
  SetVector<Value> inputs;
  for (Value operand : operands)
    if (!getUniformValue(operand))
      inputs.insert(operand);
  if (inputs.empty())
    inputs.insert(operands.front());
  MapOp map = createMap(b, inputs.getArrayRef(), [&](ArrayRef<Expr> arguments) {
    SmallVector<Expr> scalars;
    for (Value operand : operands) {
      std::optional<float> number = getUniformValue(operand);
      scalars.push_back(
          number ? arguments.front().constant(*number)
                 : arguments[llvm::find(inputs, operand) - inputs.begin()]);
    }
    return emitBody(scalars);
  });
  if (inputs.size() != 1 || !isConstant(inputs.front()))
    return map;
  HostTensor points = evaluate(inputs.front()).broadcastTo(shapeOf(map));
  std::optional<std::vector<float>> results = evaluateMap(map, points.values);
  return results ? createConstant(b, points.shape, *results) : map;
}

template <typename Op>
static Value raiseUnary(B &b, Value input) {
  return raiseAsMap(
      b, input, [](ArrayRef<Expr> x) { return x[0].emit<Op>(Value(x[0])); });
}

template <typename Op>
static Value raiseBinary(B &b, ValueRange operands) {
  return raiseAsMap(b, operands, [](ArrayRef<Expr> x) {
    return x[0].emit<Op>(Value(x[0]), Value(x[1]));
  });
}

/// A maximum or minimum, which is a clamp if one side is a single number.
template <typename Op>
static Value raiseBound(B &b, Value lhs, Value rhs) {
  if (getUniformValue(lhs))
    std::swap(lhs, rhs);
  std::optional<float> bound = getUniformValue(rhs);
  if (!bound || std::isnan(*bound) || isConstant(lhs))
    return raiseBinary<Op>(b, {lhs, rhs});
  return std::is_same_v<Op, arith::MaximumFOp>
             ? createClamp(b, lhs, *bound, INFINITY)
             : createClamp(b, lhs, -INFINITY, *bound);
}

/// Leaky ReLU and ELU choose by a comparison of floats.
static Value raiseSelect(B &b, tosa::SelectOp op) {
  Operation *compare = op.getInput1().getDefiningOp();
  if (!isa_and_present<tosa::EqualOp, tosa::GreaterOp, tosa::GreaterEqualOp>(
          compare) ||
      !llvm::all_of(compare->getOperands(), isF32Tensor))
    return {};
  using P = arith::CmpFPredicate;
  P predicate = isa<tosa::EqualOp>(compare)
                    ? P::OEQ
                    : (isa<tosa::GreaterOp>(compare) ? P::OGT : P::OGE);
  return raiseAsMap(b,
                    {compare->getOperand(0), compare->getOperand(1),
                     op.getInput2(), op.getInput3()},
                    [&](ArrayRef<Expr> x) {
                      return select(
                          x[0].emit<arith::CmpFOp>(predicate, x[0], x[1]), x[2],
                          x[3]);
                    });
}

/// In TOSA a dynamic size may turn out to be 1, and broadcast.
static bool mayBroadcastAtRunTime(Operation *op) {
  SmallVector<Value> tensors =
      llvm::filter_to_vector(op->getOperands(), isF32Tensor);
  tensors.push_back(op->getResult(0));
  if (!llvm::all_equal(llvm::map_range(
          tensors, [](Value tensor) { return shapeOf(tensor).size(); })))
    return true;
  Shape common = getBroadcastShape(tensors);
  return llvm::any_of(ArrayRef(tensors).drop_back(), [&](Value operand) {
    return llvm::any_of(llvm::zip_equal(shapeOf(operand), common),
                        [](auto sizes) {
                          return ShapedType::isDynamic(std::get<0>(sizes)) &&
                                 ShapedType::isStatic(std::get<1>(sizes));
                        });
  });
}

/// A uniform constant is read as one number, and its dynamic sizes would be
/// lost.
static bool hasDynamicConstant(Operation *op) {
  return llvm::any_of(op->getOperands(), [](Value operand) {
    return isConstant(operand) && !typeOf(operand).hasStaticShape();
  });
}

Value raiseTosaElementwise(B &b, Operation *op) {
  if (mayBroadcastAtRunTime(op) || hasDynamicConstant(op))
    return {};
  OperandRange in = op->getOperands();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::AddOp) { return raiseSum<AddOp>(b, in[0], in[1], 1); })
      .Case([&](tosa::SubOp) { return raiseSum<SubOp>(b, in[0], in[1], -1); })
      .Case([&](tosa::MulOp) { return raiseProduct(b, in[0], in[1]); })
      .Case([&](tosa::NegateOp) {
        return createAffine(b, in[0], splatLike(in[0], -1),
                            splatLike(in[0], 0));
      })
      .Case([&](tosa::ClampOp clamp) {
        return createClamp(b, in[0], readBound(clamp.getMinVal()),
                           readBound(clamp.getMaxVal()));
      })
      .Case([&](tosa::MaximumOp) {
        return raiseBound<arith::MaximumFOp>(b, in[0], in[1]);
      })
      .Case([&](tosa::MinimumOp) {
        return raiseBound<arith::MinimumFOp>(b, in[0], in[1]);
      })
      .Case([&](tosa::SelectOp select) { return raiseSelect(b, select); })
      .Case([&](tosa::PowOp) { return raiseBinary<math::PowFOp>(b, in); })
      .Case([&](tosa::AbsOp) { return raiseUnary<math::AbsFOp>(b, in[0]); })
      .Case([&](tosa::CeilOp) { return raiseUnary<math::CeilOp>(b, in[0]); })
      .Case([&](tosa::CosOp) { return raiseUnary<math::CosOp>(b, in[0]); })
      .Case([&](tosa::ErfOp) { return raiseUnary<math::ErfOp>(b, in[0]); })
      .Case([&](tosa::ExpOp) { return raiseUnary<math::ExpOp>(b, in[0]); })
      .Case([&](tosa::FloorOp) { return raiseUnary<math::FloorOp>(b, in[0]); })
      .Case([&](tosa::LogOp) { return raiseUnary<math::LogOp>(b, in[0]); })
      .Case([&](tosa::RsqrtOp) { return raiseUnary<math::RsqrtOp>(b, in[0]); })
      .Case([&](tosa::SinOp) { return raiseUnary<math::SinOp>(b, in[0]); })
      .Case([&](tosa::TanhOp) { return raiseUnary<math::TanhOp>(b, in[0]); })
      .Case([&](tosa::ReciprocalOp) {
        return raiseAsMap(
            b, in, [](ArrayRef<Expr> x) { return x[0].constant(1) / x[0]; });
      })
      .Case([&](tosa::SigmoidOp) {
        return raiseAsMap(b, in, [](ArrayRef<Expr> x) {
          Expr decay = x[0].emit<math::ExpOp>(Value(x[0] * -1));
          return x[0].constant(1) / (decay + 1);
        });
      })
      .Default(Value());
}

} // namespace mlir::minmax
