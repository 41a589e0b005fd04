#include "ChannelSources.h"

#include "Sites.h"
#include "minmax/Dialect/Builders.h"
#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Numerics/Weights.h"

namespace mlir::minmax {

/// Whether `op` appends copies of some channels, as outlier splitting does.
static bool repeatsChannels(Operation *op) {
  auto concat = dyn_cast_if_present<tensor::ConcatOp>(op);
  auto copies = concat && concat->getNumOperands() == 2
                    ? concat->getOperand(1).getDefiningOp<GatherOp>()
                    : GatherOp();
  return copies && copies.getInput() == concat->getOperand(0) &&
         copies.getAxis() == concat.getDim() &&
         copies.getAxis() + 1 == shapeOf(copies.getInput()).size() &&
         readIndices(copies) &&
         ShapedType::isStatic(shapeOf(copies.getInput()).back());
}

static bool keepsChannels(Operation *op) {
  return repeatsChannels(op) ||
         (isReshape(op) && shapeOf(op->getOperand(0)).take_back() ==
                               shapeOf(op->getResult(0)).take_back());
}

Value findChannelSource(Value input) {
  if (ShapedType::isDynamic(shapeOf(input).back()) || isConstant(input))
    return {};
  while (keepsChannels(input.getDefiningOp()))
    input = input.getDefiningOp()->getOperand(0);
  return input;
}

/// Whether all that `use` leads to is one of `layers`.
static bool leadsOnlyTo(OpOperand &use, ArrayRef<Operation *> layers) {
  Operation *user = use.getOwner();
  bool passesOn = keepsChannels(user) ||
                  (isa<GatherOp>(user) &&
                   repeatsChannels(getSoleReader(user->getResult(0))));
  return llvm::is_contained(layers, user) ||
         (passesOn &&
          llvm::all_of(getReads(user->getResult(0)), [&](OpOperand &next) {
            return leadsOnlyTo(next, layers);
          }));
}

bool takesFactors(Value source, ArrayRef<Operation *> layers,
                  const Survey &survey, const FloatRegions &regions) {
  if (!regions.hasCodes(source))
    return !regions.isMovedAsCodes(source) &&
           (!survey.options.quantizedIo ||
            isa_and_present<QuantizableOpInterface>(source.getDefiningOp()));
  for (OpOperand &use : getReads(source))
    if (!leadsOnlyTo(use, layers) &&
        (!takesChannelScales(use.getOwner()) ||
         isa<ClampOp, MaxPoolOp>(use.getOwner()) ||
         shapeOf(use.getOwner()->getResult(0)).back() !=
             shapeOf(source).back()))
      return false;
  // These share the parameters of their input.
  Operation *op = source.getDefiningOp();
  while (isa<ClampOp, MaxPoolOp>(op)) {
    Value input = op->getOperand(0);
    if (!takesChannelScales(op) || !input.hasOneUse() ||
        !regions.hasCodes(input))
      return false;
    op = input.getDefiningOp();
  }
  return givesChannelScales(op);
}

bool hasFiniteClamp(Value source) {
  while (auto pool = source.getDefiningOp<MaxPoolOp>())
    source = pool.getInput();
  return source.getDefiningOp<ClampOp>() && !isRelu(source.getDefiningOp());
}

/// Divides the channels of the source, with the codes left as they are.
static Value divideChannels(Value source, ArrayRef<float> factors) {
  HostTensor inverses = splatLike(source, 1);
  inverses.shape.back() = shapeOf(source).back();
  inverses.values.clear();
  for (float factor : factors.take_front(inverses.shape.back()))
    inverses.values.push_back(1 / factor);
  ImplicitLocOpBuilder b(source.getLoc(), source.getContext());
  b.setInsertionPointAfterValue(source);
  // One multiplication serves the splitting of outliers too.
  if (auto shares = source.getDefiningOp<AffineOp>();
      shares && shares->hasAttr(kKeepFloatAttrName) &&
      llvm::any_of(source.getUsers(), repeatsChannels)) {
    inverses = inverses * evaluate(shares.getScale());
    source = shares.getInput();
  }
  Value divided = createScaled(b, source, inverses);
  divided.getDefiningOp()->setAttr(kEvensChannelsAttrName, b.getUnitAttr());
  return divided;
}

/// A copy of the ops that lead to `value`, from what `copies` has on.
static Value redo(Value value, DenseMap<Value, Value> &copies) {
  if (Value copy = copies.lookup(value))
    return copy;
  Operation *op = value.getDefiningOp();
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand :
       MutableArrayRef(operands).take_front(repeatsChannels(op) ? 2 : 1))
    operand = redo(operand, copies);
  ImplicitLocOpBuilder b(op->getLoc(), op);
  return copies[value] = cloneWith(b, op, operands);
}

static void applyFactors(const Site &site, const ChannelScaling &scaling,
                         Ranges &ranges) {
  Value divided = divideChannels(site.source, scaling.factors);
  if (SchemeAttr scheme = getSchemeAttr(site.products.front()))
    divided.getDefiningOp()->setAttr(kSchemeAttrName, scheme);
  DenseMap<Value, Value> copies{{site.source, divided}};
  for (Operation *layer : site.products) {
    layer->setOperand(0, redo(layer->getOperand(0), copies));
    moveFactorsIntoWeights(layer, scaling.factors);
  }
  for (Value copy : llvm::make_second_range(copies))
    ranges.set(copy, scaling.range);
}

/// Leaves `layer` with weights that its codes hold exactly, and adds a twin
/// with the rest of them.
static void addResidual(Operation *layer, Ranges &ranges) {
  Value weight = layer->getOperand(1), result = layer->getResult(0);
  HostTensor rest = evaluate(weight).broadcastTo(shapeOf(weight)),
             rounded{rest.shape, quantizeWeights(rest, {}).dequantize()};
  for (auto [left, taken] : llvm::zip_equal(rest.values, rounded.values))
    left -= taken;

  ImplicitLocOpBuilder b(layer->getLoc(), layer);
  layer->setOperand(1, createConstant(b, rounded));
  b.setInsertionPointAfter(layer);
  Value twin =
      cloneWith(b, layer,
                {layer->getOperand(0), createConstant(b, rest),
                 createConstant(b, rest.shape.front(),
                                std::vector<float>(rest.shape.front()))},
                shapeOf(result));
  auto sum = AddOp::create(b, result.getType(), result, twin);
  sum->setAttr(kKeepFloatAttrName, b.getUnitAttr());
  result.replaceAllUsesExcept(sum, sum);
  for (Value added : {twin, Value(sum)})
    ranges.set(added, ranges.lookup(result));
}

void applyChoice(const Site &site, Ranges &ranges) {
  const Choice &choice = site.getChoice();
  for (Operation *product : site.products) {
    if (!choice.settings.empty())
      addSettings(product, choice.settings);
    if (choice.settings == kFloatSetting)
      product->setAttr(kKeepFloatAttrName,
                       UnitAttr::get(product->getContext()));
    if (isa<ConvOp>(product) && !getScheme(product).gives({"weight-rounding"}))
      addSettings(product, " weight-rounding=balanced");
    std::optional<Channels> channels = getInputChannels(product);
    if (!channels || channels->deviations.empty() ||
        getScheme(product).gives({"bias-correction"}))
      continue;
    channels->means = getTypicalMeans(*channels);
    setInputChannels(product, *channels);
    addSettings(product, " bias-correction=true");
  }
  if (choice.scaling)
    applyFactors(site, *choice.scaling, ranges);
  if (choice.hasResidual)
    for (Operation *layer : site.products)
      addResidual(layer, ranges);
}

} // namespace mlir::minmax
