#ifndef MINMAX_DIALECT_BASE_TD
#define MINMAX_DIALECT_BASE_TD

include "minmax/Dialect/Interfaces.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MinMax_Dialect : Dialect {
  let name = "minmax";
  let cppNamespace = "::mlir::minmax";
  let summary = "Neural network ops on float, quantized or integer tensors";
  let description = [{
    The same few ops carry a model through three stages, told apart by their
    element types:

    | stage | elements | meaning |
    |---|---|---|
    | float | `f32` | ordinary arithmetic |
    | quantized | `!quant.uniform` | the float op on the values that the codes stand for |
    | integer | `i8` in, `i32` sums | exact integer arithmetic, with every parameter fixed |

    An activation may have a scale for each index of its last axis, with one zero
    point. Sums, differences, affine ops, clamps and pools take and give such types;
    products and norms only give them.

    A float-to-float convolution, linear layer, matmul or gather has quantized or
    rounded operands, but an `f32` bias and result.

    Operands of a pointwise op have the rank of its result, and broadcast along
    axes whose size is the constant 1.

    The dialect also verifies the `minmax.stats` attribute, a dictionary with
    finite numbers `min <= max` that gives the range of a float tensor. `docs/stats.md`
    has its other keys. Within the pipeline, `minmax.scheme` holds the `#minmax.scheme`
    of a module or an op.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect",
    "::mlir::quant::QuantDialect",
    "::mlir::tensor::TensorDialect",
  ];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

def MinMax_SchemeAttr : AttrDef<MinMax_Dialect, "Scheme"> {
  let mnemonic = "scheme";
  let summary = "How an op is to be quantized";
  let description = [{
    It is written as the options of `--quantize-minmax` are.

    ```mlir
    #minmax.scheme<"weight-type=i4 dynamic=true">
    ```
  }];
  let parameters = (ins "::mlir::minmax::Scheme":$value);
  let hasCustomAssemblyFormat = 1;
}

def MinMax_Quantized
    : Type<CPred<"::llvm::isa<::mlir::quant::UniformQuantizedType, "
                 "::mlir::quant::UniformQuantizedPerAxisType, "
                 "::mlir::quant::UniformQuantizedSubChannelType>($_self)">,
           "uniform quantized type">;
def MinMax_Tensor : RankedTensorOf<[F32, MinMax_Quantized, I8, I32]>;
def MinMax_RealTensor : RankedTensorOf<[F32, MinMax_Quantized]>;
def MinMax_F32Tensor : RankedTensorOf<[F32]>;
def MinMax_I8Tensor : RankedTensorOf<[I8]>;
def MinMax_I32Tensor : RankedTensorOf<[I32]>;
def MinMax_Code : ConfinedAttr<SI32Attr, [AttrConstraint<
    CPred<"::llvm::isInt<8>(::llvm::cast<::mlir::IntegerAttr>($_self).getSInt())">,
    "that fits in 8 bits">]>;
defvar MinMax_ZeroPoint = DefaultValuedAttr<MinMax_Code, "0">;

def MinMax_Pointwise : NativeOpTrait<"Pointwise"> {
  let cppNamespace = "::mlir::minmax";
}

class MinMax_Quantizable<list<string> overrides = []>
    : DeclareOpInterfaceMethods<QuantizableOpInterface,
                                ["getOperandRole"] # overrides>;

defvar MinMax_Reify = [{
  LogicalResult reifyResultShapes(OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) {
    shapes.push_back(reifyResultSizes(builder, *this));
    return success();
  }
}];

class MinMax_Op<string mnemonic, list<Trait> traits = []>
    : Op<MinMax_Dialect, mnemonic,
         traits # [Pure, ReifyRankedShapedTypeOpInterface]> {
  let results = (outs MinMax_Tensor:$result);
  let assemblyFormat =
      "operands attr-dict `:` functional-type(operands, results)";
  let extraClassDeclaration = MinMax_Reify;
  let hasVerifier = 1;
}

class MinMax_PointwiseOp<string mnemonic, list<Trait> traits = []>
    : MinMax_Op<mnemonic, traits # [MinMax_Pointwise]>;

#endif // MINMAX_DIALECT_BASE_TD
