// The scalar ops in the body of a map or of a linalg op, on whole tensors.

#include "Lowerings.h"

#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {

static bool isBoolean(Value tensor) {
  return getElementTypeOrSelf(tensor).isInteger(1);
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

template <typename Op>
static Value compare(TosaBuilder &b, Value lhs, Value rhs) {
  return Op::create(b, getBroadcastType({lhs, rhs}, b.getI1Type()), lhs, rhs);
}

static Value negate(TosaBuilder &b, Value condition) {
  return b.apply<tosa::LogicalNotOp>(condition);
}

static Value choose(TosaBuilder &b, Value condition, Value yes, Value no) {
  return b.apply<tosa::SelectOp>(condition, yes, no);
}

/// The ordered predicate that an unordered one negates.
static arith::CmpFPredicate getOpposite(arith::CmpFPredicate predicate) {
  using P = arith::CmpFPredicate;
  constexpr std::pair<P, P> kOpposites[] = {
      {P::UEQ, P::ONE}, {P::UGT, P::OLE}, {P::UGE, P::OLT}, {P::ULT, P::OGE},
      {P::ULE, P::OGT}, {P::UNE, P::OEQ}, {P::UNO, P::ORD}};
  for (auto [unordered, ordered] : kOpposites)
    if (predicate == unordered)
      return ordered;
  return P::AlwaysFalse;
}

// TOSA's comparisons are all false on NaN.
static Value compareFloats(TosaBuilder &b, arith::CmpFPredicate predicate,
                           Value x, Value y) {
  using P = arith::CmpFPredicate;
  switch (predicate) {
  case P::AlwaysFalse:
    return b.splat(Shape(shapeOf(x).size(), 1), b.getI1Type(), 0);
  case P::OEQ:
    return compare<tosa::EqualOp>(b, x, y);
  case P::OGT:
    return compare<tosa::GreaterOp>(b, x, y);
  case P::OGE:
    return compare<tosa::GreaterEqualOp>(b, x, y);
  case P::OLT:
    return compare<tosa::GreaterOp>(b, y, x);
  case P::OLE:
    return compare<tosa::GreaterEqualOp>(b, y, x);
  case P::ONE:
  case P::ORD: {
    Value less = compareFloats(b, P::OLT, x, y);
    return b.apply<tosa::LogicalOrOp>(
        less, compareFloats(b, predicate == P::ONE ? P::OGT : P::OGE, x, y));
  }
  default:
    return negate(b, compareFloats(b, getOpposite(predicate), x, y));
  }
}

static Value compareIntegers(TosaBuilder &b, arith::CmpIPredicate predicate,
                             Value x, Value y) {
  using P = arith::CmpIPredicate;
  if (isBoolean(x) && predicate != P::eq && predicate != P::ne)
    return {};
  x = b.widen(x);
  y = b.widen(y);
  switch (predicate) {
  case P::eq:
    return compare<tosa::EqualOp>(b, x, y);
  case P::ne:
    return negate(b, compare<tosa::EqualOp>(b, x, y));
  case P::sgt:
    return compare<tosa::GreaterOp>(b, x, y);
  case P::sge:
    return compare<tosa::GreaterEqualOp>(b, x, y);
  case P::slt:
    return compare<tosa::GreaterOp>(b, y, x);
  case P::sle:
    return compare<tosa::GreaterEqualOp>(b, y, x);
  default:
    return {};
  }
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

static Value invert(TosaBuilder &b, Value x) {
  return b.apply<tosa::ReciprocalOp>(x);
}

static Value scale(TosaBuilder &b, Value x, double factor) {
  return b.multiply(x, b.scalarLike(x, factor));
}

static Value offset(TosaBuilder &b, Value x, double amount) {
  return b.add(x, b.scalarLike(x, amount));
}

/// C's `pow`. TOSA's requires finite operands and a base that is not negative,
/// and leaves 0 to most powers undefined.
static Value raiseToAnyPower(TosaBuilder &b, Value x, Value y) {
  using P = arith::CmpFPredicate;
  auto is = [&](Value value, P predicate, double bound) {
    return compareFloats(b, predicate, value, b.scalarLike(value, bound));
  };
  auto both = [&](Value lhs, Value rhs) {
    return b.apply<tosa::LogicalAndOp>(lhs, rhs);
  };
  auto hasFraction = [&](Value value) {
    return compareFloats(b, P::OGT, value, b.apply<tosa::FloorOp>(value));
  };
  // One op to a statement, since compilers differ in the order of arguments.
  Value one = b.scalarLike(x, 1), size = b.apply<tosa::AbsOp>(x);
  Value isRegular = is(size, P::OGT, 0);
  isRegular = both(isRegular, is(size, P::OLT, HUGE_VAL));
  isRegular = both(isRegular, is(b.apply<tosa::AbsOp>(y), P::OLT, HUGE_VAL));
  Value base = choose(b, isRegular, size, one);
  Value power = b.apply<tosa::PowOp>(base, choose(b, isRegular, y, one));

  // Elsewhere it is 0, infinite or NaN, but for 1^y and x^0.
  Value limit = b.apply<tosa::ExpOp>(b.multiply(y, b.apply<tosa::LogOp>(size)));
  limit = choose(b, is(x, P::OEQ, 1), one, limit);
  limit = choose(b, is(y, P::OEQ, 0), one, limit);
  Value isBounded = is(size, P::OEQ, 1);
  limit = choose(b, both(isBounded, is(y, P::ONE, 0)), one, limit);
  power = choose(b, isRegular, power, limit);

  // The sum with the inverse has the sign of -0 too.
  Value isNegative = is(b.add(x, invert(b, x)), P::OLT, 0);
  Value isFraction = hasFraction(y), isOdd = hasFraction(scale(b, y, 0.5));
  isOdd = both(isOdd, negate(b, isFraction));
  Value negated = scale(b, power, -1), undefined = b.scalarLike(x, NAN);
  power = choose(b, both(isNegative, isOdd), negated, power);
  return choose(b, both(both(isNegative, isFraction), isRegular), undefined,
                power);
}

/// A constant whole power is a product, which is quicker.
static Value raiseToPower(TosaBuilder &b, Value base, Value exponent) {
  std::optional<double> power = getSplatNumber(exponent);
  if (!power || *power != std::trunc(*power) || std::abs(*power) > INT32_MAX)
    return isa<FloatType>(getElementTypeOrSelf(exponent))
               ? raiseToAnyPower(b, base, exponent)
               : Value();
  Value product = b.scalarLike(base, 1);
  for (auto bits = static_cast<uint32_t>(std::abs(*power)); bits; bits >>= 1) {
    if (bits & 1)
      product = b.multiply(base, product);
    base = b.multiply(base, base);
  }
  return *power < 0 ? invert(b, product) : product;
}

template <typename Op>
static Value ignoringNaN(TosaBuilder &b, Value x, Value y) {
  Value result = b.apply<Op>(x, y);
  result.getDefiningOp<Op>().setNanMode(tosa::NanPropagationMode::IGNORE);
  return result;
}

template <typename LogicalOp, typename BitwiseOp>
static Value onBits(TosaBuilder &b, Value x, Value y) {
  return isBoolean(x) ? b.apply<LogicalOp>(x, y) : b.apply<BitwiseOp>(x, y);
}

using Function = Value (*)(TosaBuilder &, Value, Value, Value);

static Function lookUpFunction(Operation *op) {
#define FN(...)                                                                \
  (+[](TosaBuilder &b, Value x, Value y, Value z) -> Value {                   \
    return __VA_ARGS__;                                                        \
  })
  static const llvm::StringMap<Function> functions = {
      {"arith.addf", FN(b.add(x, y))},
      {"arith.addi", FN(b.add(x, y))},
      {"arith.subf", FN(b.subtract(x, y))},
      {"arith.subi", FN(b.subtract(x, y))},
      {"arith.mulf", FN(b.multiply(x, y))},
      {"arith.muli", FN(b.multiply(x, y))},
      {"arith.divf", FN(b.multiply(invert(b, y), x))},
      {"arith.divsi", FN(b.apply<tosa::IntDivOp>(x, y))},
      {"arith.negf", FN(scale(b, x, -1))},
      {"arith.maximumf", FN(b.apply<tosa::MaximumOp>(x, y))},
      {"arith.minimumf", FN(b.apply<tosa::MinimumOp>(x, y))},
      {"arith.maxnumf", FN(ignoringNaN<tosa::MaximumOp>(b, x, y))},
      {"arith.minnumf", FN(ignoringNaN<tosa::MinimumOp>(b, x, y))},
      {"arith.maxsi", FN(b.apply<tosa::MaximumOp>(x, y))},
      {"arith.minsi", FN(b.apply<tosa::MinimumOp>(x, y))},
      {"arith.select", FN(choose(b, x, y, z))},
      {"arith.andi",
       FN(onBits<tosa::LogicalAndOp, tosa::BitwiseAndOp>(b, x, y))},
      {"arith.ori", FN(onBits<tosa::LogicalOrOp, tosa::BitwiseOrOp>(b, x, y))},
      {"arith.xori",
       FN(onBits<tosa::LogicalXorOp, tosa::BitwiseXorOp>(b, x, y))},
      {"arith.shli", FN(b.apply<tosa::LogicalLeftShiftOp>(x, y))},
      {"arith.shrsi",
       FN(tosa::ArithmeticRightShiftOp::create(
           b, getBroadcastType({x, y}, getElementTypeOrSelf(x)), x, y,
           /*round=*/false))},
      {"math.absf", FN(b.apply<tosa::AbsOp>(x))},
      {"math.absi", FN(b.apply<tosa::AbsOp>(x))},
      {"math.ceil", FN(b.apply<tosa::CeilOp>(x))},
      {"math.cos", FN(b.apply<tosa::CosOp>(x))},
      {"math.ctlz", FN(b.apply<tosa::ClzOp>(x))},
      {"math.erf", FN(b.apply<tosa::ErfOp>(x))},
      {"math.erfc", FN(offset(b, scale(b, b.apply<tosa::ErfOp>(x), -1), 1))},
      {"math.exp", FN(b.apply<tosa::ExpOp>(x))},
      {"math.exp2", FN(b.apply<tosa::ExpOp>(scale(b, x, llvm::numbers::ln2)))},
      {"math.expm1", FN(offset(b, b.apply<tosa::ExpOp>(x), -1))},
      {"math.floor", FN(b.apply<tosa::FloorOp>(x))},
      {"math.fma", FN(b.add(b.multiply(x, y), z))},
      {"math.fpowi", FN(raiseToPower(b, x, y))},
      {"math.log", FN(b.apply<tosa::LogOp>(x))},
      {"math.log1p", FN(b.apply<tosa::LogOp>(offset(b, x, 1)))},
      {"math.log2",
       FN(scale(b, b.apply<tosa::LogOp>(x), llvm::numbers::log2e))},
      {"math.powf", FN(raiseToPower(b, x, y))},
      {"math.rsqrt", FN(b.apply<tosa::RsqrtOp>(x))},
      {"math.sin", FN(b.apply<tosa::SinOp>(x))},
      {"math.sqrt", FN(invert(b, b.apply<tosa::RsqrtOp>(x)))},
      {"math.tanh", FN(b.apply<tosa::TanhOp>(x))},
  };
#undef FN
  return functions.lookup(op->getName().getStringRef());
}

//===----------------------------------------------------------------------===//
// Constants and conversions
//===----------------------------------------------------------------------===//

static Value lowerInteger(TosaBuilder &b, arith::ConstantOp op, size_t rank) {
  auto integer = dyn_cast<IntegerAttr>(op.getValue());
  if (!integer || !integer.getValue().isSignedIntN(32))
    return {};
  return b.splat(Shape(rank, 1), getTosaElement(op.getType()),
                 static_cast<double>(integer.getValue().getSExtValue()));
}

/// CAST rounds to nearest, where arith rounds towards zero.
static Value truncate(TosaBuilder &b, Value x, Type element) {
  if (auto reals = isF32Tensor(x) && element.isInteger(32)
                       ? readConstant<float>(x)
                       : std::nullopt;
      reals && Range::of(*reals).magnitude() < INT32_MAX)
    return createConstant(b, shapeOf(x),
                          std::vector<int32_t>(reals->begin(), reals->end()));
  Value isNegative = compare<tosa::GreaterOp>(b, b.scalarLike(x, 0), x);
  Value up = b.apply<tosa::CeilOp>(x);
  return b.convert(choose(b, isNegative, up, b.apply<tosa::FloorOp>(x)),
                   element);
}

static Value lowerCast(TosaBuilder &b, Operation *op, Value x, Type element) {
  // CAST reads a boolean as unsigned and other integers as signed.
  bool isUnsigned = isa<arith::ExtUIOp, arith::UIToFPOp>(op);
  if (isUnsigned != isBoolean(x) || element.isInteger(1))
    return {};
  return b.convert(isUnsigned ? b.widen(x) : x, element);
}

static Value lowerOrNull(TosaBuilder &b, Operation *op, ValueRange in,
                         size_t rank) {
  Type element = getTosaElement(op->getResult(0).getType());
  if (std::optional<float> real = evaluateScalar(op->getResult(0)))
    return b.splat(Shape(rank, 1), element, *real);
  if (Function function = lookUpFunction(op))
    return function(b, in.front(), in[std::min<size_t>(1, in.size() - 1)],
                    in.back());
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ConstantOp constant) {
        return lowerInteger(b, constant, rank);
      })
      .Case([&](arith::CmpFOp cmp) {
        return compareFloats(b, cmp.getPredicate(), in[0], in[1]);
      })
      .Case([&](arith::CmpIOp cmp) {
        return compareIntegers(b, cmp.getPredicate(), in[0], in[1]);
      })
      .Case([&](arith::FPToSIOp) { return truncate(b, in[0], element); })
      .Case<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp, arith::IndexCastOp,
            arith::SIToFPOp, arith::TruncFOp, arith::TruncIOp, arith::UIToFPOp>(
          [&](auto) { return lowerCast(b, op, in[0], element); })
      .Default(Value());
}

Value lowerScalar(TosaBuilder &b, Operation *op, ValueRange operands,
                  size_t rank) {
  if (Value tensor = lowerOrNull(b, op, operands, rank))
    return tensor;
  return b.refuse("TOSA has nothing for the '" + op->getName().getStringRef() +
                  "' in its body");
}

} // namespace mlir::minmax
