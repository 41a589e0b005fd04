#include "Signatures.h"

#include "Accumulators.h"

#include "minmax/Dialect/Arithmetic.h"
#include "minmax/Dialect/Marks.h"
#include "minmax/Dialect/Reshapes.h"
#include "minmax/Dialect/Rewriting.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::minmax {

using B = ImplicitLocOpBuilder;

/// Converts between float, quantized and stored forms of one tensor.
static Value convert(B &b, Value value, Type type) {
  Type from = getElementTypeOrSelf(value), to = getElementTypeOrSelf(type);
  if (from == to)
    return value;
  if (isa<IntegerType>(from) || isa<IntegerType>(to))
    return b.createOrFold<quant::StorageCastOp>(type, value);
  if (!from.isF32() && !to.isF32())
    return convert(b, convert(b, value, typeOf(value).clone(b.getF32Type())),
                   type);
  if (isQuantized(to))
    return quant::QuantizeCastOp::create(b, type, value);
  if (isQuantized(from))
    return quant::DequantizeCastOp::create(b, type, value);
  return castFloats(b, value, to);
}

static void retype(B &b, Value value, Type type) {
  Type old = value.getType();
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  value.setType(type);
  b.setInsertionPointAfterValue(value);
  Value converted = convert(b, value, old);
  for (OpOperand *use : uses)
    use->set(converted);
}

/// Changes the type of `function`, with conversions inside it and at its calls.
static void setSignature(func::FuncOp function, TypeRange inputs,
                         TypeRange results) {
  B b(function.getLoc(), function.getContext());
  auto convertOperands = [&](Operation *op, TypeRange types) {
    b.setInsertionPoint(op);
    for (auto [operand, type] : llvm::zip_equal(op->getOpOperands(), types))
      operand.set(convert(b, operand.get(), type));
  };
  for (auto [argument, type] : llvm::zip_equal(function.getArguments(), inputs))
    retype(b, argument, type);
  for (auto exit : function.getOps<func::ReturnOp>())
    convertOperands(exit, results);
  function->getParentOp()->walk([&](func::CallOp call) {
    if (call.getCallee() != function.getName())
      return;
    convertOperands(call, inputs);
    for (auto [result, type] : llvm::zip_equal(call.getResults(), results))
      retype(b, result, type);
  });
  function.setType(b.getFunctionType(inputs, results));
}

/// The quantized type that `value`, at the edge of a function, has or would
/// have.
static Type findQuantizedType(Value value, const Parameters &parameters,
                              Format format) {
  auto hasBytes = [](Value codes) {
    return isPerTensorByte(codes) && getParams(codes).codes.bits() == 8;
  };
  Value real = getCastSource(value) ? getCastSource(value) : value;
  for (Operation *user : value.getUsers())
    if (user->getNumResults() == 1 && getCastSource(user->getResult(0)) &&
        isF32Tensor(user->getResult(0)))
      real = user->getResult(0);
  if (auto cast = real.getDefiningOp<quant::DequantizeCastOp>();
      cast && hasBytes(cast.getInput()))
    return cast.getInput().getType();
  for (Operation *user : real.getUsers())
    if (isa<quant::QuantizeCastOp>(user) && isa<BlockArgument>(value) &&
        hasBytes(user->getResult(0)))
      return user->getResult(0).getType();
  Type element =
      isF32Tensor(real) ? parameters.getSignatureType(real, format) : Type();
  return element ? typeOf(value).clone(element) : value.getType();
}

/// Removes a round trip from codes through floats, of any width, to the same
/// type.
static Value cancelRoundTrip(B &, Operation *op) {
  if (!isa<quant::QuantizeCastOp>(op))
    return {};
  Value real = op->getOperand(0);
  while (Value source = getCastSource(real))
    real = source;
  auto cast = real.getDefiningOp<quant::DequantizeCastOp>();
  return cast && cast.getInput().getType() == op->getResult(0).getType()
             ? cast.getInput()
             : Value();
}

LogicalResult checkResultsAreAlike(ModuleOp module, const Ranges &ranges) {
  WalkResult found = module.walk([&](func::ReturnOp exit) -> WalkResult {
    for (auto [index, result] : llvm::enumerate(exit.getOperands())) {
      auto join = skipReshapes<TransposeOp>(result)
                      .getDefiningOp<QuantizableOpInterface>();
      if (exit.getParentOp().isPublic() &&
          isa_and_present<tensor::ConcatOp, tensor::InsertSliceOp>(
              join.getOperation()) &&
          !join.findObstacle(ranges.lookupOperands(join)).empty())
        return emitError(join.getLoc())
               << "cannot use quantized-io: result " << index
               << " joins parts of unlike sizes, and one scale would wipe out "
                  "the smaller; return them apart";
    }
    return WalkResult::advance();
  });
  return failure(found.wasInterrupted());
}

void quantizeSignatures(ModuleOp module, const Parameters &parameters,
                        Format format) {
  auto findTypes = [&](ValueRange values) {
    return llvm::map_to_vector(values, [&](Value v) {
      return findQuantizedType(v, parameters, format);
    });
  };
  for (auto function : module.getOps<func::FuncOp>()) {
    auto exits = function.getOps<func::ReturnOp>();
    if (function.isPublic() && llvm::hasSingleElement(exits))
      setSignature(function, findTypes(function.getArguments()),
                   findTypes((*exits.begin()).getOperands()));
  }
  rewriteInOrder(module, cancelRoundTrip);
}

void lowerSignatures(ModuleOp module) {
  Builder b(module.getContext());
  for (auto function : module.getOps<func::FuncOp>()) {
    bool changed = false;
    auto lower = [&](TypeRange types,
                     function_ref<void(unsigned, StringRef, Attribute)> set) {
      SmallVector<Type> stored(types);
      for (auto [index, type] : llvm::enumerate(stored)) {
        auto params =
            dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(type));
        if (!params || !isa<RankedTensorType>(type))
          continue;
        set(index, kScaleAttrName,
            b.getF32FloatAttr(static_cast<float>(params.getScale())));
        set(index, kZeroPointAttrName,
            b.getI32IntegerAttr(static_cast<int32_t>(params.getZeroPoint())));
        if (!params.isSigned())
          set(index, kUnsignedAttrName, b.getUnitAttr());
        type = cast<ShapedType>(type).clone(params.getStorageType());
        changed = true;
      }
      return stored;
    };
    if (function.isExternal())
      continue;
    auto inputs = lower(function.getArgumentTypes(),
                        [&](auto... args) { function.setArgAttr(args...); });
    auto results =
        lower(function.getResultTypes(),
              [&](unsigned index, StringRef name, Attribute value) {
                function.setResultAttr(index, b.getStringAttr(name), value);
              });
    if (changed)
      setSignature(function, inputs, results);
  }
}

} // namespace mlir::minmax
