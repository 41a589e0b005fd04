// An opt tool with one foreign op, whose `kind` says how it meets the
// interface.

#include "minmax/MinMax.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;
using namespace mlir::minmax;

namespace {

struct TestOp
    : Op<TestOp, OpTrait::OneResult, OpTrait::OneTypedResult<Type>::Impl,
         OpTrait::VariadicOperands, MemoryEffectOpInterface::Trait,
         QuantizableOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestOp)
  using Op::Op;
  static StringRef getOperationName() { return "foreign.op"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  bool is(StringRef kind) {
    return (*this)->getAttrOfType<StringAttr>("kind") == kind;
  }

  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
    if (is("logs"))
      effects.emplace_back(MemoryEffects::Write::get());
  }

  bool isHeavy() { return is("linear"); }

  OperandRole getOperandRole(unsigned index) {
    constexpr OperandRole kLayer[] = {OperandRole::Activation,
                                      OperandRole::Weight, OperandRole::Bias};
    return is("moves") ? OperandRole::SharedScale : kLayer[index];
  }

  Value expand(ImplicitLocOpBuilder &b) {
    if (!is("linear"))
      return {};
    return LinearOp::create(b, getType(), getOperand(0), getOperand(1),
                            getOperand(2));
  }

  Value buildLinear(IntegerBuilder &b) {
    Uniform input = b.getGrid(getOperand(0));
    SmallVector<double> units;
    for (Uniform row : b.getRowGrids(getOperand(1))) {
      if (row.zeroPoint != 0)
        return {};
      units.push_back(double{row.scale} * input.scale);
    }
    SmallVector<Value> codes = llvm::map_to_vector(
        getOperands(), [&](Value operand) { return b.getCodes(operand); });
    Type sums = cast<ShapedType>(getType()).clone(b.getI32Type());
    return b.rescale(LinearOp::create(b, sums, codes[0], codes[1], codes[2],
                                      input.zeroPoint),
                     units);
  }

  IntegerForm getIntegerForm() {
    if (is("formless"))
      return nullptr;
    if (is("linear"))
      return
          [op = *this](IntegerBuilder &b) mutable { return op.buildLinear(b); };
    if (is("gives no codes"))
      return [input = getOperand(0)](IntegerBuilder &) { return input; };
    return &IntegerBuilder::moveCodes;
  }
};

struct ForeignDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ForeignDialect)
  static StringRef getDialectNamespace() { return "foreign"; }
  explicit ForeignDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ForeignDialect>()) {
    addOperations<TestOp>();
  }
};

/// Every field differs from its default.
QuantizeConfig changeEverything() {
  QuantizeConfig config;
  config.target = QuantizeTarget::Cpu;
  config.recipe = "recipe.json";
  config.statsFile = "stats.json";
  config.strict = config.quantizedIo = config.integerNorms = true;
  config.splitOutliers = false;
  config.isa = "generic";
  config.threads = 3;
  Scheme &scheme = config.scheme;
  scheme.activations = {Format::E5M2, 8, true};
  scheme.weights = {{Format::Unsigned, 3, false}, Granularity::Group, 32, true};
  scheme.granularity = Granularity::Token;
  scheme.rangeMethod = RangeMethod::Kl;
  scheme.percentile = 99.123456789;
  scheme.clip = {-1.5, 1e30};
  scheme.smoothAlpha = 0.1;
  scheme.isDynamic = scheme.correctsBias = scheme.equalizes = true;
  scheme.isFloat = true;
  return config;
}

} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<ForeignDialect>();
  registerMinMax(registry);
  PassPipelineRegistration<> defaults(
      "typed-defaults", "", [](OpPassManager &pm) { addQuantizePipeline(pm); });
  PassPipelineRegistration<> changed(
      "typed-changed", "",
      [](OpPassManager &pm) { addQuantizePipeline(pm, changeEverything()); });
  return asMainReturnCode(MlirOptMain(argc, argv, "", registry));
}
