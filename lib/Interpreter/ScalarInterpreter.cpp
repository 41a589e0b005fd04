#include "ScalarInterpreter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

namespace mlir::minmax {

/// Longer scalar expressions are left to run time.
static constexpr size_t kMaxOps = 1024;

using Function = double (*)(double, double, double);

static Function lookUpFunction(Operation *op) {
#define FN(expression)                                                         \
  (+[](double a, double b, double c) -> double { return expression; })
  static const llvm::StringMap<Function> functions = {
      {"arith.addf", FN(a + b)},
      {"arith.subf", FN(a - b)},
      {"arith.mulf", FN(a * b)},
      {"arith.divf", FN(a / b)},
      {"arith.negf", FN(-a)},
      {"arith.maximumf", FN(std::isnan(b) ? b : std::max(a, b))},
      {"arith.minimumf", FN(std::isnan(b) ? b : std::min(a, b))},
      {"arith.maxnumf", FN(std::fmax(a, b))},
      {"arith.minnumf", FN(std::fmin(a, b))},
      {"arith.extf", FN(a)},
      {"arith.truncf", FN(a)},
      {"arith.select", FN(a != 0 ? b : c)},
      {"arith.addi", FN(a + b)},
      {"arith.subi", FN(a - b)},
      {"arith.muli", FN(a * b)},
      {"arith.maxsi", FN(std::max(a, b))},
      {"arith.minsi", FN(std::min(a, b))},
      {"arith.divsi", FN(std::trunc(a / b))},
      {"arith.floordivsi", FN(std::floor(a / b))},
      {"arith.ceildivsi", FN(std::ceil(a / b))},
      {"arith.index_cast", FN(a)},
      {"arith.sitofp", FN(a)},
      {"arith.fptosi", FN(std::trunc(a))},
      {"math.absf", FN(std::abs(a))},
      {"math.atan", FN(std::atan(a))},
      {"math.ceil", FN(std::ceil(a))},
      {"math.copysign", FN(std::copysign(a, b))},
      {"math.cos", FN(std::cos(a))},
      {"math.erf", FN(std::erf(a))},
      {"math.erfc", FN(std::erfc(a))},
      {"math.exp", FN(std::exp(a))},
      {"math.exp2", FN(std::exp2(a))},
      {"math.expm1", FN(std::expm1(a))},
      {"math.floor", FN(std::floor(a))},
      {"math.fma", FN(std::fma(a, b, c))},
      {"math.fpowi", FN(std::pow(a, b))},
      {"math.log", FN(std::log(a))},
      {"math.log1p", FN(std::log1p(a))},
      {"math.log2", FN(std::log2(a))},
      {"math.powf", FN(std::pow(a, b))},
      {"math.round", FN(std::round(a))},
      {"math.roundeven", FN(std::nearbyint(a))},
      {"math.rsqrt", FN(1 / std::sqrt(a))},
      {"math.sin", FN(std::sin(a))},
      {"math.sqrt", FN(std::sqrt(a))},
      {"math.tanh", FN(std::tanh(a))},
  };
  static const llvm::StringMap<Function> onBooleans = {
      {"arith.andi", FN(a != 0 && b != 0)}, {"arith.ori", FN(a != 0 || b != 0)},
      {"arith.xori", FN(a != b)},           {"arith.uitofp", FN(a)},
      {"arith.select", FN(a != 0 ? b : c)},
  };
#undef FN
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return nullptr;
  // Narrow integers would have to wrap.
  if (auto type = dyn_cast<IntegerType>(op->getResult(0).getType());
      type && type.getWidth() != 64 && type.getWidth() != 1)
    return nullptr;
  return (op->getOperand(0).getType().isInteger(1) ? onBooleans : functions)
      .lookup(op->getName().getStringRef());
}

static std::optional<double> getConstant(Operation *op) {
  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (!constant)
    return std::nullopt;
  if (auto real = dyn_cast<FloatAttr>(constant.getValue()))
    return real.getValueAsDouble();
  if (auto boolean = dyn_cast<BoolAttr>(constant.getValue()))
    return boolean.getValue();
  if (auto integer = dyn_cast<IntegerAttr>(constant.getValue());
      integer && integer.getValue().isSignedIntN(32))
    return integer.getValue().getSExtValue();
  return std::nullopt;
}

static bool isInputOp(Operation *op) { return !op || isa<linalg::IndexOp>(op); }

/// `scalar` and what it depends on, operands first. Empty if there is too much.
static SmallVector<Value> sortDependencies(Value scalar) {
  SmallVector<Value> order;
  DenseSet<Value> seen;
  SmallVector<std::pair<Value, bool>> stack{{scalar, false}};
  while (!stack.empty()) {
    auto [value, operandsDone] = stack.pop_back_val();
    if (operandsDone) {
      order.push_back(value);
    } else if (seen.insert(value).second) {
      if (seen.size() > kMaxOps || !value.getType().isIntOrIndexOrFloat())
        return {};
      stack.emplace_back(value, true);
      if (Operation *op = value.getDefiningOp())
        for (Value operand : op->getOperands())
          stack.emplace_back(operand, false);
    }
  }
  return order;
}

bool canInterpret(Value scalar, function_ref<bool(Value)> isInput) {
  SmallVector<Value> values = sortDependencies(scalar);
  return !values.empty() && llvm::all_of(values, [&](Value value) {
    Operation *op = value.getDefiningOp();
    if (isInputOp(op))
      return isInput(value);
    return getConstant(op) || lookUpFunction(op) ||
           isa<arith::CmpFOp, arith::CmpIOp>(op);
  });
}

SmallVector<Value> collectInputs(Value scalar) {
  return llvm::filter_to_vector(sortDependencies(scalar), [](Value value) {
    return isInputOp(value.getDefiningOp());
  });
}

static bool compare(Operation *op, double lhs, double rhs) {
  if (auto real = dyn_cast<arith::CmpFOp>(op))
    return arith::applyCmpPredicate(real.getPredicate(), APFloat(lhs),
                                    APFloat(rhs));
  auto integer = [](double value) {
    return APInt(64, static_cast<int64_t>(value), /*isSigned=*/true);
  };
  return arith::applyCmpPredicate(cast<arith::CmpIOp>(op).getPredicate(),
                                  integer(lhs), integer(rhs));
}

static void roundToType(Lanes &lanes, Type type) {
  if (type.isF32()) {
    for (double &lane : lanes)
      lane = static_cast<float>(lane);
  } else if (auto real = dyn_cast<FloatType>(type); real && !type.isF64()) {
    for (double &lane : lanes) {
      APFloat value(lane);
      bool inexact = false;
      value.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                    &inexact);
      lane = value.convertToDouble();
    }
  }
}

Lanes interpret(Value scalar, size_t count, DenseMap<Value, Lanes> known) {
  for (Value value : sortDependencies(scalar)) {
    Operation *op = value.getDefiningOp();
    if (isInputOp(op))
      continue;
    Lanes lanes(count, getConstant(op).value_or(0));
    if (unsigned operands = op->getNumOperands()) {
      auto operand = [&](unsigned index) {
        return known.at(op->getOperand(std::min(index, operands - 1))).data();
      };
      const double *a = operand(0), *b = operand(1), *c = operand(2);
      Function function = lookUpFunction(op);
      for (size_t i = 0; i < count; ++i)
        lanes[i] =
            function ? function(a[i], b[i], c[i]) : compare(op, a[i], b[i]);
      roundToType(lanes, value.getType());
    }
    known[value] = std::move(lanes);
  }
  return std::move(known[scalar]);
}

} // namespace mlir::minmax
