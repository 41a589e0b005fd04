include "minmax/Dialect/Interfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Acme_Dialect : Dialect {
  let name = "acme";
  let cppNamespace = "::acme";
  // Those of the ops that `expand` and the integer form create.
  let dependentDialects = ["::mlir::minmax::MinMaxDialect"];
}

class Acme_Op<string mnemonic, list<string> methods, list<Trait> traits = []>
    : Op<Acme_Dialect, mnemonic, traits # [Pure,
         DeclareOpInterfaceMethods<QuantizableOpInterface, methods>]> {
  let assemblyFormat =
      "operands attr-dict `:` functional-type(operands, results)";
}

// It expands, and so is quantized as the ops that it expands to.
def Acme_DenseOp : Acme_Op<"dense", ["expand"]> {
  let summary = "`input` (M, K) times `weight` (K, N), plus `bias` (N)";
  let arguments = (ins 2DTensorOf<[F32]>:$input, 2DTensorOf<[F32]>:$weight,
                       1DTensorOf<[F32]>:$bias);
  let results = (outs 2DTensorOf<[F32]>:$result);
}

// It has an integer form of its own, so its types must admit quantized ones.
def Acme_GateOp
    : Acme_Op<"gate", ["expand", "getIntegerForm"], [SameOperandsAndResultShape]> {
  let summary = "`input * max(gate, 0)`";
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$gate);
  let results = (outs AnyRankedTensor:$result);
}
