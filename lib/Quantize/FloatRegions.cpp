#include "FloatRegions.h"

#include "ForeignOps.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Dialect/Shapes.h"
#include "minmax/Dialect/Stats.h"
#include "minmax/Interpreter/Evaluator.h"

namespace mlir::minmax {

/// Whether `op` takes codes wherever it stands, and starts a new region.
bool FloatRegions::isBoundary(Operation *op) const {
  if (!survey.selection.contains(op))
    return false;
  // Under plain MinMax, any op has parameters of its own on each side.
  return cast<QuantizableOpInterface>(op).isHeavy() ||
         op->hasAttr(kEvensChannelsAttrName) || getScheme(op).isPlain;
}

static bool isPlainScaling(AffineOp op) {
  HostTensor scale = evaluate(op.getScale());
  return scale.isSplat() &&
         Range::of(evaluate(op.getShift()).values).magnitude() == 0;
}

/// Whether an input's step is so coarse beside the result's, or the other way
/// round, that the finer tensor would lose most of its bits.
static bool magnifiesSteps(QuantizableOpInterface op, const Ranges &ranges) {
  double most = 8, result = ranges.lookup(op->getResult(0)).withZero().width();
  if (auto affine = dyn_cast<AffineOp>(*op))
    result /= std::abs(evaluate(affine.getScale()).values.front());
  // An average evens out the errors of its terms.
  if (isa<SumPoolOp>(op))
    for (WindowAxis axis : getWindow(op))
      most *= std::sqrt(axis.size);
  return llvm::any_of(getActivations(op), [&](OpOperand *operand) {
    double input = ranges.lookup(operand->get()).withZero().width();
    return input > result * most || (isa<PadOp>(op) && result > input * 2);
  });
}

bool FloatRegions::passesCodes(QuantizableOpInterface op) const {
  if (!survey.selection.contains(op) || isBoundary(op))
    return false;
  auto affine = dyn_cast<AffineOp>(*op);
  if (survey.options.allowsFloats())
    return !isa<MapOp, MulOp>(op) && (!affine || isPlainScaling(affine)) &&
           !magnifiesSteps(op, survey.ranges);
  // Arguments are floats anyway, so they get their own scaling first.
  Operation *before =
      affine ? skipReshapes<TransposeOp>(affine.getInput()).getDefiningOp()
             : op.getOperation();
  return survey.options.quantizedIo ||
         (before &&
          (!affine || !isa<AffineOp>(before) || passing.contains(before)));
}

/// Whether what gives `value`, and all that reads it, could work on codes.
bool FloatRegions::staysOnCodes(Value value) const {
  auto takesCodes = [&](Operation *op) {
    return op && (passing.contains(op) || isBoundary(op));
  };
  return takesCodes(value.getDefiningOp()) &&
         llvm::all_of(getReads(value), [&](OpOperand &use) {
           return takesCodes(use.getOwner()) &&
                  isActivation(cast<QuantizableOpInterface>(use.getOwner())
                                   .getOperandRole(use.getOperandNumber()));
         });
}

void FloatRegions::findFloats() {
  SetVector<Value> found;
  auto addTensors = [&](QuantizableOpInterface op, auto isFloat) {
    for (OpOperand *operand : getActivations(op))
      if (!isConstant(operand->get()) && isFloat(operand->get()))
        found.insert(operand->get());
    if (isFloat(op->getResult(0)))
      found.insert(op->getResult(0));
  };
  for (QuantizableOpInterface op : survey.ops)
    addTensors(op, [&](Value value) { return !staysOnCodes(value); });
  DenseSet<Operation *> visited;
  for (size_t next = 0; next < found.size();) {
    Value value = found[next++];
    SmallVector<Operation *> neighbours(value.getUsers());
    neighbours.push_back(value.getDefiningOp());
    for (Operation *op : neighbours)
      if (passing.contains(op) && visited.insert(op).second)
        addTensors(cast<QuantizableOpInterface>(op),
                   [](Value) { return true; });
  }
  floats.insert_range(found);
}

FloatRegions::FloatRegions(const Survey &survey) : survey(survey) {
  for (QuantizableOpInterface op : survey.ops)
    if (passesCodes(op))
      passing.insert(op);
  if (survey.options.allowsFloats())
    findFloats();
  for (QuantizableOpInterface op : llvm::reverse(survey.ops)) {
    Value first = op->getOperand(0);
    bool readsFloats =
        survey.options.allowsFloats()
            ? floats.contains(op->getResult(0))
            : !survey.selection.contains(first.getDefiningOp()) ||
                  movedAsCodes.contains(first.getDefiningOp());
    if (passing.contains(op) && readsFloats &&
        commutesWithRounding(op, survey.ranges) &&
        llvm::all_of(getReads(op->getResult(0)), [&](OpOperand &use) {
          Operation *user = use.getOwner();
          return (isBoundary(user) && !user->hasAttr(kEvensChannelsAttrName)) ||
                 movedAsCodes.contains(user);
        }))
      movedAsCodes.insert(op);
  }
}

bool FloatRegions::isInteger(Operation *op) const {
  return op && (isBoundary(op) || movedAsCodes.contains(op) ||
                (passing.contains(op) && !floats.contains(op->getResult(0))));
}

bool FloatRegions::hasCodes(Value value) const {
  return isInteger(value.getDefiningOp()) && !floats.contains(value) &&
         !isMovedAsCodes(value);
}

/// Of two layers that end in one add, the later can give it its sums.
void FloatRegions::markAddend(AddOp add) const {
  Operation *latest = nullptr;
  for (Value operand : add->getOperands()) {
    Operation *layer = operand.getDefiningOp();
    if (!isa_and_present<ConvOp, LinearOp>(layer) || !isBoundary(layer) ||
        getSoleReader(operand) != add || layer->getBlock() != add->getBlock() ||
        shapeOf(operand) != shapeOf(add))
      continue;
    Scheme scheme = getScheme(layer);
    if (!scheme.isPlain && scheme.activations.bits == 8 &&
        scheme.weights.format.bits == 8 &&
        scheme.weights.granularity == Granularity::Channel &&
        (!latest || latest->isBeforeInBlock(layer)))
      latest = layer;
  }
  if (latest)
    latest->setAttr(kKeepSumsAttrName, UnitAttr::get(add.getContext()));
}

void FloatRegions::mark() const {
  auto unit = UnitAttr::get(ModuleOp(survey.module).getContext());
  for (QuantizableOpInterface op : survey.ops) {
    if (!survey.selection.contains(op))
      continue;
    Value result = op->getResult(0);
    bool isOnlyReturned = !survey.options.quantizedIo &&
                          llvm::all_of(getReads(result), [](OpOperand &use) {
                            return isa<func::ReturnOp>(use.getOwner());
                          });
    if (!isInteger(op))
      op->setAttr(kKeepFloatAttrName, unit);
    else if (op.isHeavy() && !isForeign(op) && !getScheme(op).isPlain &&
             (floats.contains(result) || isOnlyReturned))
      op->setAttr(kKeepSumsAttrName, unit);
    else if (op->hasAttr(kEvensChannelsAttrName) &&
             !hasCodes(op->getOperand(0)))
      op->setAttr(kReadsFloatAttrName, unit);
    else if (auto add = dyn_cast<AddOp>(*op);
             add && hasCodes(add.getLhs()) && hasCodes(add.getRhs()))
      markAddend(add);
  }
}

} // namespace mlir::minmax
