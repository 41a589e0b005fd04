#include "Twins.h"

#include "minmax/Dialect/Builders.h"
#include "minmax/Interpreter/Evaluator.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/Iterators.h"

namespace mlir::minmax {

namespace {
/// Each tensor of the quantized model, as floats and without any rounding that
/// it met since the layer that made it.
class Unrounded {
public:
  Value lookup(Value tensor) const { return values.lookup_or(tensor, tensor); }
  void set(Value tensor, Value unrounded) { values[tensor] = unrounded; }

  /// A copy of the float op `original`, on the inputs that `actual` has.
  Value redo(ImplicitLocOpBuilder &b, Operation *original,
             Operation *actual) const {
    SmallVector<Value> operands;
    for (auto [was, is] :
         llvm::zip_equal(original->getOperands(), actual->getOperands()))
      operands.push_back(
          isF32Tensor(was) && typeOf(was).hasStaticShape() && isConstant(was)
              ? createConstant(b, evaluate(was).broadcastTo(shapeOf(was)))
              : lookup(is));
    return cloneWith(b, original, operands);
  }

private:
  DenseMap<Value, Value> values;
};
} // namespace

static Value dequantize(ImplicitLocOpBuilder &b, Value tensor) {
  if (!isQuantized(tensor.getType()))
    return tensor;
  return quant::DequantizeCastOp::create(
      b, typeOf(tensor).clone(b.getF32Type()), tensor);
}

std::vector<Twins> addTwins(const Pairing &pairing) {
  DenseMap<Operation *, size_t> layers;
  for (auto [index, span] : llvm::enumerate(pairing.spans))
    layers[span.op] = layers[span.last] = index;
  SmallVector<Operation *> ops;
  pairing.quantized.get()
      ->walk<WalkOrder::PostOrder, ForwardDominanceIterator<>>(
          [&](Operation *op) {
            if (op->getNumResults() != 0)
              ops.push_back(op);
          });

  std::vector<Twins> twins(pairing.spans.size());
  Unrounded unrounded;
  for (Operation *op : ops) {
    Value result = op->getResult(0);
    ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
    b.setInsertionPointAfter(op);
    Operation *original = pairing.counterparts.lookup(op);
    auto layer = layers.find(original);
    if (layer != layers.end()) {
      Twins &own = twins[layer->second];
      Pairing::Span span = pairing.spans[layer->second];
      if (original == span.last)
        unrounded.set(result, own.actual = dequantize(b, result));
      own.ideal = pairing.layers[layer->second].isQuantized()
                      ? unrounded.redo(b, original, op)
                      : own.actual;
      if (original != span.last && own.ideal)
        unrounded.set(result, own.ideal);
    } else if (original && isQuantized(result.getType())) {
      unrounded.set(result, unrounded.redo(b, original, op));
    } else if (!original && isa<quant::QuantizeCastOp, quant::DequantizeCastOp,
                                RequantizeOp, RoundOp, ClampOp>(op)) {
      unrounded.set(result, unrounded.lookup(op->getOperand(0)));
    }
  }
  return twins;
}

} // namespace mlir::minmax
