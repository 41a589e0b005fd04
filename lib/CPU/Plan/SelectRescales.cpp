#include "Layer.h"

#include "CPU/Targets/InstructionSet.h"
#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Rewriting.h"
#include "minmax/Numerics/Uniform.h"
#include "minmax/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_SELECTRESCALESPASS
#include "minmax/Passes.h.inc"

static constexpr int64_t kUnbounded = int64_t{1} << 31;

static int64_t boundConstant(Value value) {
  int64_t bound = 0;
  for (int64_t element :
       readConstant<int32_t>(value).value_or(std::vector{INT32_MIN}))
    bound = std::max(bound, std::abs(element));
  return bound;
}

/// The greatest magnitude that an element of an i32 tensor can have.
static int64_t boundSums(Value value, int depth = 2) {
  if (!value.getDefiningOp() || depth == 0)
    return kUnbounded;
  int64_t span = kInt8Codes.span();
  auto repeat = [](int64_t bound, int64_t count) {
    return count <= 0
               ? kUnbounded
               : std::min(bound * std::min(count, kUnbounded), kUnbounded);
  };
  auto operand = [&](Operation *op, unsigned index) {
    return boundSums(op->getOperand(index), depth - 1);
  };
  int64_t bound =
      TypeSwitch<Operation *, int64_t>(value.getDefiningOp())
          .Case([&](AffineOp op) {
            return boundConstant(op.getScale()) * -INT8_MIN +
                   boundConstant(op.getShift());
          })
          .Case([&](AddOp op) { return operand(op, 0) + operand(op, 1); })
          .Case([&](MulOp op) { return operand(op, 0) * operand(op, 1); })
          .Case<ConvOp, LinearOp>([&](Operation *op) {
            std::optional<Layer> layer = Layer::match(op);
            if (!layer)
              return kUnbounded;
            int64_t products = 0;
            for (Interval sum : layer->boundProducts())
              products = std::max(products, sum.magnitude());
            return products + boundConstant(op->getOperand(2));
          })
          .Case([&](MatmulOp op) {
            return repeat(span * span, shapeOf(op.getLhs()).back());
          })
          .Case([&](SumPoolOp op) {
            int64_t sum = getElementTypeOrSelf(op.getInput()).isInteger(8)
                              ? span
                              : kUnbounded;
            for (int64_t size : op.getWindow())
              sum = repeat(sum, size);
            return sum;
          })
          .Default(kUnbounded);
  return std::min(bound, kUnbounded);
}

static Value selectFmaRescale(ImplicitLocOpBuilder &b, Operation *op) {
  auto rescale = dyn_cast<RescaleOp>(op);
  if (!rescale)
    return {};
  ArrayRef<int64_t> shape = shapeOf(rescale.getMultiplier());
  auto values = readConstant<int32_t>(rescale.getMultiplier());
  auto shifts = readConstant<int8_t>(rescale.getShift());
  if (!values || !shifts || shape != shapeOf(rescale.getShift()))
    return {};

  int64_t bound = boundSums(rescale.getInput());
  std::vector<Interval> sums(values->size(), {-bound, bound});
  std::vector<int32_t> bias;
  std::optional<Layer> layer = Layer::match(rescale.getInput().getDefiningOp());
  if (layer && layer->result().hasOneUse() && shape.back() == layer->filters &&
      countElements(shape) == layer->filters) {
    bias = layer->readBias<int32_t>();
    sums = layer->boundProducts();
    for (auto [sum, start] : llvm::zip_equal(sums, bias))
      sum = {sum.min + start, sum.max + start};
  }

  std::vector<float> factors, addends;
  for (auto [channel, sum] : llvm::enumerate(sums)) {
    auto form =
        FloatRescale::find({(*values)[channel], (*shifts)[channel]}, sum);
    if (!form || (form->offset != 0 && bias.empty()))
      return {};
    factors.push_back(form->factor);
    addends.push_back(kRoundingBias +
                      static_cast<float>(rescale.getZeroPoint() + form->steps));
    if (form->offset != 0)
      bias[channel] =
          static_cast<int32_t>(int64_t{bias[channel]} - form->offset);
  }
  if (!bias.empty()) {
    ImplicitLocOpBuilder early(layer->op->getLoc(), layer->op);
    layer->op->setOperand(2, createConstant(early, layer->filters, bias));
  }
  if (llvm::all_equal(addends))
    addends.resize(1);
  Value factor = createConstant(b, shape, factors);
  return FmaRescaleOp::create(b, rescale.getType(), rescale.getInput(), factor,
                              createConstant(b, shape, addends),
                              rescale.getMin(), rescale.getMax());
}

namespace {
struct SelectRescales : impl::SelectRescalesPassBase<SelectRescales> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const InstructionSet *set = findInstructionSet(isa, module.getLoc());
    if (!set || failed(verifyResources(module)))
      return signalPassFailure();
    if (set->hasFma())
      rewriteInOrder(module, [](ImplicitLocOpBuilder &b, Operation *op) {
        return llvm::isa<KernelOp>(op->getParentOp()) ? Value()
                                                      : selectFmaRescale(b, op);
      });
  }
};
} // namespace

} // namespace mlir::minmax
