// The minmax dialect, its interface and its ops. See Ops.td.

#ifndef MINMAX_DIALECT_OPS_H
#define MINMAX_DIALECT_OPS_H

#include "minmax/Numerics/Scheme.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::minmax {

/// What an operand is to quantization.
enum class OperandRole : uint8_t {
  /// Left as it is: an index, or a constant that the op interprets itself.
  Parameter,
  /// Quantized with a scale of its own.
  Activation,
  /// Always has the scale of the result, because the op only moves or picks
  /// values.
  SharedScale,
  /// Needs the scale of the result, and is requantized to it where sharing
  /// would cost precision elsewhere.
  Rescaled,
  /// Added to scores before a softmax. It has a scale of its own, which covers
  /// only the values that do not silence a score completely.
  Mask,
  /// A constant with one scale per index of its first axis. It multiplies the
  /// op's one activation, if there is one.
  Weight,
  /// A constant added to the sum of those products.
  Bias,
};

inline bool isActivation(OperandRole role) {
  return role == OperandRole::Activation || role == OperandRole::SharedScale ||
         role == OperandRole::Rescaled || role == OperandRole::Mask;
}

class IntegerBuilder;

/// Returns the `i8` codes of an op's result, or null if it cannot.
using IntegerForm = std::function<Value(IntegerBuilder &)>;

/// The longest row that an integer softmax or norm takes.
inline constexpr int64_t kMaxRowLength = 32768;

LogicalResult verifyBroadcast(Operation *op);

/// Whether `type` is that of an activation with codes of up to 8 bits, one zero
/// point, and a scale for each index of its last axis.
bool hasChannelScales(Type type);
/// Whether such a type may be that of the result of `op`, and of its inputs.
bool givesChannelScales(Operation *op);
bool takesChannelScales(Operation *op);

/// Each element of the result depends on one element of each operand.
template <typename ConcreteOp>
struct Pointwise : OpTrait::TraitBase<ConcreteOp, Pointwise> {
  // Runs after the operand types have been checked, unlike `verifyTrait`.
  static LogicalResult verifyRegionTrait(Operation *op) {
    return verifyBroadcast(op);
  }
};

/// The sizes of the result of a minmax op, in terms of its operands.
SmallVector<OpFoldResult> reifyResultSizes(OpBuilder &builder, Operation *op);

/// Makes the data-movement ops of the tensor dialect quantizable.
void attachTensorModels(MLIRContext &context);

} // namespace mlir::minmax

#include "minmax/Dialect/Dialect.h.inc"
#include "minmax/Dialect/Enums.h.inc"
#include "minmax/Dialect/Interfaces.h.inc"
#define GET_ATTRDEF_CLASSES
#include "minmax/Dialect/Attributes.h.inc"
#define GET_OP_CLASSES
#include "minmax/Dialect/Ops.h.inc"

#endif // MINMAX_DIALECT_OPS_H
