#ifndef MINMAX_DIALECT_INTERFACES_TD
#define MINMAX_DIALECT_INTERFACES_TD

include "mlir/IR/OpBase.td"

def QuantizableOpInterface : OpInterface<"QuantizableOpInterface"> {
  let cppNamespace = "::mlir::minmax";
  let description = [{
    An op with one tensor result that can work on quantized tensors. Type
    assignment knows ops through this interface alone.
  }];
  let methods = [
    InterfaceMethod<"What the operand at `index` is to quantization.",
      "::mlir::minmax::OperandRole", "getOperandRole", (ins "unsigned":$index)>,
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
  ];
}

#endif // MINMAX_DIALECT_INTERFACES_TD
