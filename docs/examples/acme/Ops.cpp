#include "Ops.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Shapes.h"

#include "Dialect.cpp.inc"
#define GET_OP_CLASSES
#include "Ops.cpp.inc"

using namespace mlir;
using namespace mlir::minmax;

namespace acme {

void AcmeDialect::initialize() { addOperations<DenseOp, GateOp>(); }

Value DenseOp::expand(ImplicitLocOpBuilder &builder) {
  Value rows = createTranspose(builder, getWeight(), {1, 0});
  return LinearOp::create(builder, getType(), getInput(), rows, getBias());
}

Value GateOp::expand(ImplicitLocOpBuilder &builder) {
  return createMap(builder, getOperands(),
                   [](ArrayRef<Expr> in) { return in[0] * max(in[1], 0); });
}

IntegerForm GateOp::getIntegerForm() {
  return [op = *this](IntegerBuilder &builder) mutable {
    Uniform input = builder.getGrid(op.getInput());
    Uniform gate = builder.getGrid(op.getGate());
    Value products = createMap(
        builder,
        {builder.getCodes(op.getInput()), builder.getCodes(op.getGate())},
        [&](ArrayRef<Expr> in) {
          Expr opening = max(in[1] - gate.zeroPoint, 0);
          return (in[0] - input.zeroPoint) * opening;
        });
    return builder.rescale(products, double{input.scale} * gate.scale);
  };
}

} // namespace acme
