#include "Pairing.h"

#include "Calibration/Probes.h"

#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Queries.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Import/ChooseSchemes.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Quantize/QuantParams.h"

#include "mlir/Dialect/Quant/IR/Quant.h"

namespace mlir::minmax {

/// Rewrites that clone an op keep these.
static constexpr llvm::StringLiteral kNameAttrName = "name_index",
                                     kPairAttrName = "pair_index";

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

/// Marks each op that a recipe can select, and returns their names.
static std::vector<LayerFindings> markNames(ModuleOp module) {
  std::vector<NamedOp> ops = nameOps(module);
  DenseMap<std::pair<OperationName, StringRef>, unsigned> bearers;
  for (const NamedOp &named : ops)
    for (StringRef name : named.names)
      ++bearers[{named.op->getName(), name}];
  std::vector<LayerFindings> layers;
  Builder b(module);
  for (const NamedOp &named : ops) {
    named.op->setAttr(kNameAttrName,
                      b.getIndexAttr(static_cast<int64_t>(layers.size())));
    LayerFindings &layer = layers.emplace_back();
    ArrayRef<std::string> names = named.names;
    layer.name = names.front();
    layer.id =
        names.drop_back(StringRef(names.back()).ends_with("/last")).back();
    if (layer.name.empty())
      layer.name = layer.id;
    // A pattern could match others, and JSON holds only UTF-8.
    bool isExact = bearers.at({named.op->getName(), layer.name}) == 1 &&
                   layer.name.find_first_of("*?[\\") == std::string::npos &&
                   llvm::json::isUTF8(layer.name);
    layer.selector = Rule{named.op->getLoc(), isExact ? layer.name : layer.id,
                          named.op->getName().stripDialect().str(), ""};
  }
  return layers;
}

//===----------------------------------------------------------------------===//
// The graph of layers
//===----------------------------------------------------------------------===//

/// Whether `op` does more than move, pick or clamp values.
static bool computes(QuantizableOpInterface op) {
  return llvm::any_of(llvm::seq(op->getNumOperands()), [&](unsigned index) {
    return llvm::is_contained({OperandRole::Activation, OperandRole::Weight},
                              op.getOperandRole(index));
  });
}

static SmallVector<OpOperand *> getInputs(Operation *op) {
  auto known = dyn_cast<QuantizableOpInterface>(op);
  SmallVector<OpOperand *> inputs;
  for (OpOperand &operand : op->getOpOperands())
    if (known &&
        known.getOperandRole(operand.getOperandNumber()) ==
            OperandRole::Activation &&
        isF32Tensor(operand.get()) && !isConstant(operand.get()))
      inputs.push_back(&operand);
  return inputs;
}

static SmallVector<size_t>
findReaders(Value tensor, const DenseMap<Operation *, size_t> &indices) {
  SetVector<Value> reached;
  SetVector<size_t> readers;
  reached.insert(tensor);
  for (size_t i = 0; i < reached.size(); ++i) {
    for (Operation *user : reached[i].getUsers()) {
      if (!isa<QuantizableOpInterface>(user))
        continue;
      if (auto found = indices.find(user); found != indices.end())
        readers.insert(found->second);
      else
        reached.insert(user->getResult(0));
    }
  }
  SmallVector<size_t> sorted(readers.getArrayRef());
  llvm::sort(sorted);
  return sorted;
}

static bool canEqualize(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (isRelu(op))
    op = op->getOperand(0).getDefiningOp();
  return isa_and_present<ConvOp, LinearOp>(op) &&
         llvm::all_of(tensor.getUsers(), llvm::IsaPred<ConvOp, LinearOp>);
}

//===----------------------------------------------------------------------===//
// Ports
//===----------------------------------------------------------------------===//

/// Empty if the op finds its parameters at run time.
static std::vector<Uniform> getFloat8Params(RoundOp round, Format format) {
  std::vector<Uniform> allParams;
  if (round.getScale())
    for (float scale : evaluate(round.getScale()).values)
      allParams.push_back({scale, 0, format.fit({-1, 1}).codes});
  return allParams;
}

/// `actual` is what the quantized model has in place of `tensor`.
static Port openPort(Value tensor, Value actual, Pairing &pairing) {
  Pairing::Watch &watch = pairing.watches[tensor];
  if (!watch.values) {
    watch.values = std::make_shared<Spread>();
    ChannelObserver &channels = watch.values->channels;
    if (ArrayRef<int64_t> shape = shapeOf(tensor); shape.size() > 1)
      channels.lowest.resize(std::max<int64_t>(shape.back(), 0));
    channels.highest = channels.lowest;
  }
  Port port;
  port.values = watch.values;
  port.canEqualize = canEqualize(tensor);
  RoundingStats use;
  Type element = getElementTypeOrSelf(actual);
  const void *key = element.getAsOpaquePointer();
  if (auto round = actual.getDefiningOp<RoundOp>()) {
    Format format = getFormat(round.getFormat(), true).value_or(Format());
    use.allParams = getFloat8Params(round, format);
    use.isFloat8 = format.isFloat8();
    port.type = (use.allParams.empty() ? "dynamic " : "") + format.getName();
    port.bits = format.bits;
    key = round.getOperation();
  } else if (use.allParams = listParams(element); !use.allParams.empty()) {
    Codes codes = use.allParams.front().codes;
    port.bits = codes.bits();
    port.type =
        Format{codes.isUnsigned ? Format::Unsigned : Format::Signed, port.bits}
            .getName();
  } else {
    port.type = "f32";
    return port;
  }
  std::shared_ptr<RoundingStats> &shared = watch.roundings[key];
  if (!shared)
    shared = std::make_shared<RoundingStats>(std::move(use));
  port.rounding = shared;
  return port;
}

/// Whether codes reach `actual` other than from a layer.
static bool isRoundedOnTheWay(Value actual) {
  Operation *op = actual.getDefiningOp();
  while (isa_and_present<QuantizableOpInterface>(op) &&
         !computes(cast<QuantizableOpInterface>(op)))
    op = op->getOperand(0).getDefiningOp();
  return isa_and_present<quant::QuantizeCastOp, RoundOp, RequantizeOp>(op);
}

static void describe(size_t index, const DenseMap<Operation *, size_t> &indices,
                     Pairing &pairing) {
  LayerFindings &layer = pairing.layers[index];
  auto [op, last] = pairing.spans[index];
  Operation *actual = pairing.counterparts.at(op);
  layer.kind = op->getName().stripDialect();
  layer.scheme = getScheme(op);
  if (auto reason = actual->getAttrOfType<StringAttr>(kWhyFloatAttrName))
    layer.whyFloat = reason.str();
  auto known = dyn_cast<QuantizableOpInterface>(op);
  layer.isHeavy = known && known.isHeavy();
  for (auto [place, operand] : llvm::enumerate(op->getOperands()))
    if (known && known.getOperandRole(place) == OperandRole::Weight)
      layer.weights = multiplySizes(shapeOf(operand));
  if (std::optional<Channels> channels = getInputChannels(op)) {
    layer.hasChannelStats = true;
    layer.hasChannelMeans = !channels->means.empty();
  }
  for (OpOperand *operand : getInputs(op)) {
    Value input = actual->getOperand(operand->getOperandNumber());
    Port &port =
        layer.inputs.emplace_back(openPort(operand->get(), input, pairing));
    port.isOwn = port.rounding && isRoundedOnTheWay(input);
    if (port.isOwn)
      port.readers = findReaders(operand->get(), indices);
    if (isa<LinearOp, MatmulOp>(op) && operand->getOperandNumber() == 0)
      port.values->tokenLength = port.values->channels.lowest.size();
  }
  layer.output = openPort(last->getResult(0),
                          pairing.counterparts.at(last)->getResult(0), pairing);
  layer.output.isOwn = layer.output.rounding != nullptr;
  layer.output.readers = findReaders(last->getResult(0), indices);
}

FailureOr<Pairing> Pairing::create(const TrialBuilder &trialBuilder,
                                   ArrayRef<Rule> added) {
  Pairing pairing;
  pairing.inFloat = trialBuilder.copyFloat();
  std::vector<LayerFindings> names = markNames(*pairing.inFloat);
  if (failed(trialBuilder.prepare(*pairing.inFloat, added)))
    return failure();
  std::vector<Operation *> ops;
  Builder b(*pairing.inFloat);
  pairing.inFloat->walk([&](Operation *op) {
    if (op->getNumResults() == 0 || !isF32Tensor(op->getResult(0)) ||
        isa<PinOp>(op) || isConstant(op->getResult(0)))
      return;
    op->setAttr(kPairAttrName,
                b.getIndexAttr(static_cast<int64_t>(ops.size())));
    ops.push_back(op);
  });
  pairing.quantized = pairing.inFloat->clone();
  erasePins(*pairing.inFloat);
  if (failed(trialBuilder.assignTypes(*pairing.quantized, /*explains=*/true)))
    return failure();
  pairing.quantized->walk([&](Operation *op) {
    if (auto index = op->getAttrOfType<IntegerAttr>(kPairAttrName)) {
      pairing.counterparts[op] = ops[index.getInt()];
      pairing.counterparts[ops[index.getInt()]] = op;
    }
  });

  DenseMap<Operation *, size_t> indices;
  for (Operation *op : ops) {
    Operation *actual = pairing.counterparts.lookup(op);
    auto name = op->getAttrOfType<IntegerAttr>(kNameAttrName);
    auto known = dyn_cast<QuantizableOpInterface>(op);
    if (!actual ||
        !(known ? name && computes(known) : actual->hasAttr(kWhyFloatAttrName)))
      continue;
    indices[op] = pairing.layers.size();
    LayerFindings &layer = pairing.layers.emplace_back();
    if (name)
      layer = names[name.getInt()];
    else
      layer.name = layer.id = describePlace(op->getLoc());
    Operation *user = op->hasOneUse() ? *op->user_begin() : op;
    pairing.spans.push_back({op, isa<ClampOp>(user) &&
                                         pairing.counterparts.contains(user) &&
                                         user->getBlock() == op->getBlock()
                                     ? user
                                     : op});
  }
  for (size_t index = 0; index < pairing.layers.size(); ++index)
    describe(index, indices, pairing);
  return pairing;
}

} // namespace mlir::minmax
