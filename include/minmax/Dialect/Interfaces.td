#ifndef MINMAX_DIALECT_INTERFACES_TD
#define MINMAX_DIALECT_INTERFACES_TD

include "mlir/IR/OpBase.td"

def QuantizableOpInterface : OpInterface<"QuantizableOpInterface"> {
  let cppNamespace = "::mlir::minmax";
  let description = [{
    An op with one tensor result that can work on quantized tensors. Type
    assignment knows ops through this interface alone.

    An op of another dialect gives `expand`, `getIntegerForm` or both. With
    neither it stays in float. `docs/embedding.md` has examples.
  }];
  let methods = [
    InterfaceMethod<"What the operand at `index` is to quantization.",
      "::mlir::minmax::OperandRole", "getOperandRole", (ins "unsigned":$index),
      "", "return ::mlir::minmax::OperandRole::Activation;">,
    InterfaceMethod<[{
        Whether this is a matmul or convolution: worth quantizing even between
        float ops, and worth a warning if it stays in float.
      }], "bool", "isHeavy", (ins), "", "return false;">,
    InterfaceMethod<[{
        Bounds the result, given one range per operand, of which those that are
        not activations are empty. Returns an empty range if it cannot.
      }], "::mlir::minmax::Range", "inferRange",
      (ins "::llvm::ArrayRef<::mlir::minmax::Range>":$operands), "",
      "return {};">,
    InterfaceMethod<[{
        Why this op must stay in float, given ranges as for `inferRange`, or
        the empty string if it need not.
      }], "::llvm::StringRef", "findObstacle",
      (ins "::llvm::ArrayRef<::mlir::minmax::Range>":$operands), "",
      "return {};">,
    InterfaceMethod<[{
        Builds the op's float result from `minmax` or `linalg` ops, or returns
        null. Without an integer form, those ops are quantized in its place.
        With one, they serve for calibration and wherever it stays in float.
      }], "::mlir::Value", "expand",
      (ins "::mlir::ImplicitLocOpBuilder &":$builder), "", "return {};">,
    InterfaceMethod<[{
        How to compute the codes of the result from those of the operands, or
        null if there is no way. Not asked of `minmax` ops, whose forms
        `make-integer` knows.
      }], "::mlir::minmax::IntegerForm", "getIntegerForm", (ins), "",
      "return nullptr;">,
  ];
  let verify = "return ::mlir::OpTrait::impl::verifyOneResult($_op);";
}

#endif // MINMAX_DIALECT_INTERFACES_TD
