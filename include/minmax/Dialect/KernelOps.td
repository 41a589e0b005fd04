// The ops that hold the CPU back end's decisions. Ops.td includes this.

include "mlir/IR/EnumAttr.td"

def MinMax_Algorithm : I32Enum<"Algorithm", "How a kernel computes its first stage", [
    I32EnumCase<"Pointwise", 0, "pointwise">, I32EnumCase<"Rows", 1, "rows">,
    I32EnumCase<"Pool", 2, "pool">, I32EnumCase<"Transpose", 3, "transpose">,
    I32EnumCase<"Direct", 4, "direct">, I32EnumCase<"Depthwise", 5, "depthwise">,
    I32EnumCase<"Winograd", 6, "winograd">, I32EnumCase<"Grouped", 7, "grouped">,
    I32EnumCase<"Matmul", 8, "matmul">]> {
  let cppNamespace = "::mlir::minmax";
}
def MinMax_AlgorithmAttr : EnumAttr<MinMax_Dialect, MinMax_Algorithm, "algorithm">;
defvar MinMax_Pair = ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>;

def MinMax_KernelOp : Op<MinMax_Dialect, "kernel",
                         [RecursiveMemoryEffects, SingleBlock, NoRegionArguments]> {
  let summary = "Ops that become one loop nest";
  let description = [{
    The body holds one or more stages, and returns the result of each. A stage is at
    most one anchor, such as a convolution or a reduction, with the pointwise ops
    around it. Stages after the first work row by row.

    The attributes are the plan. You may edit them; `minmax-plan-kernels` keeps a plan that is there.

    | attribute | says |
    |---|---|
    | `isa`, `microkernel` | the instruction set, and the instruction that adds products |
    | `tile` | the rows and columns of accumulators that stay in registers |
    | `band` | the rows that one task takes |
    | `patch` | for `winograd`, the outputs of one transform along each axis |
    | `sparse` | for `direct`, whether a task may skip the zeros of a ReLU |
    | `unsigned_results` | which results lie in memory plus 128, for other kernels to read |

    ```mlir
    %y = minmax.kernel as direct attributes {band = 64, isa = "avx-vnni",
                                          microkernel = "vpdpbusd", tile = array<i64: 4, 24>} {
      %0 = minmax.linear %x, %w, %b : (tensor<64x96xi8>, tensor<48x96xi8>, tensor<48xi32>) -> tensor<64x48xi32>
      %1 = minmax.dequantize %0, %scale : (tensor<64x48xi32>, tensor<1x48xf32>) -> tensor<64x48xf32>
      minmax.return %1 : tensor<64x48xf32>
    } : tensor<64x48xf32>
    ```
  }];
  let arguments = (ins OptionalAttr<MinMax_AlgorithmAttr>:$algorithm,
                       OptionalAttr<StrAttr>:$isa, OptionalAttr<StrAttr>:$microkernel,
                       OptionalAttr<MinMax_Pair>:$tile, OptionalAttr<I64Attr>:$band,
                       OptionalAttr<MinMax_Pair>:$patch, UnitAttr:$sparse,
                       OptionalAttr<DenseI64ArrayAttr>:$unsigned_results);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "(`as` `` $algorithm^)? attr-dict-with-keyword $region `:` type($results)";
  let hasRegionVerifier = 1;
}

def MinMax_ReturnOp : Op<MinMax_Dialect, "return",
                         [Pure, Terminator, HasParent<"KernelOp">]> {
  let summary = "Ends the body of a `minmax.kernel`";
  let arguments = (ins Variadic<AnyRankedTensor>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
