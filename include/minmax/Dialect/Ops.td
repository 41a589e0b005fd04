#ifndef MINMAX_DIALECT_OPS_TD
#define MINMAX_DIALECT_OPS_TD

include "minmax/Dialect/Base.td"

//===----------------------------------------------------------------------===//
// Sums of products
//===----------------------------------------------------------------------===//

def MinMax_ConvOp : MinMax_Op<"conv", [MinMax_Quantizable<["isHeavy"]>]> {
  let summary = "Channels-last 2-D convolution";
  let description = [{
    Convolves `input` (N, H, W, C) with `weight` (F, KH, KW, C / groups) and
    adds `bias` (F). A depthwise convolution has as many groups as channels.
    `low` and `high` pad H and W with real zeros.

    On integers it sums `(input - input_zero_point) * weight` in `i32`.

    ```mlir
    %y = minmax.conv %x, %weight, %bias {strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>,
        low = array<i64: 1, 1>, high = array<i64: 1, 1>}
        : (tensor<1x8x8x3xf32>, tensor<16x3x3x3xf32>, tensor<16xf32>) -> tensor<1x4x4x16xf32>
    ```
  }];
  let arguments = (ins MinMax_Tensor:$input, MinMax_Tensor:$weight,
                       MinMax_Tensor:$bias, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$dilations, DenseI64ArrayAttr:$low,
                       DenseI64ArrayAttr:$high,
                       MinMax_ZeroPoint:$input_zero_point);
}

def MinMax_LinearOp : MinMax_Op<"linear", [MinMax_Quantizable<["isHeavy"]>]> {
  let summary = "Fully connected layer";
  let description = [{
    Multiplies `input` (..., K) by the transpose of `weight` (N, K) and adds
    `bias` (N).

    On integers it sums `(input - input_zero_point) * weight` in `i32`.

    ```mlir
    %y = minmax.linear %x, %weight, %bias {input_zero_point = -128 : si32}
        : (tensor<5x8xi8>, tensor<4x8xi8>, tensor<4xi32>) -> tensor<5x4xi32>
    ```
  }];
  let arguments = (ins MinMax_Tensor:$input, MinMax_Tensor:$weight,
                       MinMax_Tensor:$bias, MinMax_ZeroPoint:$input_zero_point);
}

def MinMax_MatmulOp
    : MinMax_Op<"matmul", [MinMax_Quantizable<["isHeavy", "findObstacle"]>]> {
  let summary = "Batched product of two activations";
  let description = [{
    Multiplies `lhs` (..., M, K) by `rhs` (..., K, N).

    On integers it sums `(lhs - lhs_zero_point) * (rhs - rhs_zero_point)` in
    `i32`.

    ```mlir
    %y = minmax.matmul %lhs, %rhs : (tensor<2x5x8xf32>, tensor<2x8x3xf32>) -> tensor<2x5x3xf32>
    ```
  }];
  let arguments = (ins MinMax_Tensor:$lhs, MinMax_Tensor:$rhs,
                       MinMax_ZeroPoint:$lhs_zero_point,
                       MinMax_ZeroPoint:$rhs_zero_point);
}

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

defvar MinMax_WindowArguments = (ins DenseI64ArrayAttr:$window,
    DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
    DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high);

def MinMax_MaxPoolOp
    : MinMax_Op<"max_pool", [MinMax_Quantizable<["inferRange"]>,
                             SameOperandsAndResultElementType]> {
  let summary = "Maximum over a sliding window";
  let description = [{
    Each attribute has one entry per axis, so the op serves any layout and plain
    reductions too. A `window` of 0 spans its whole axis. Padding takes no part in
    the maximum. Nor does NaN, if the op has the unit attribute `ignores_nan`.

    ```mlir
    %y = minmax.max_pool %x {window = array<i64: 2, 1>, strides = array<i64: 2, 1>,
        dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
        : (tensor<8x3xf32>) -> tensor<4x3xf32>
    ```
  }];
  let arguments = !con((ins MinMax_Tensor:$input), MinMax_WindowArguments);
  let extraClassDeclaration = MinMax_Reify # [{
    bool ignoresNaN();
    void setIgnoresNaN();
  }];
}

def MinMax_SumPoolOp : MinMax_Op<"sum_pool",
    [MinMax_Quantizable<["inferRange", "findObstacle"]>]> {
  let summary = "Sum or average over a sliding window";
  let description = [{
    The window is that of `minmax.max_pool`, padded with real zeros. An average
    has a constant `factor`, which broadcasts over the result and multiplies it.

    On integers it sums `input - input_zero_point` in `i32`, and has no factor.
    On floats, a sum over the whole last axis is taken in 16 interleaved parts.
    The upper half of them is then added to the lower, until one is left.

    ```mlir
    %mean = minmax.sum_pool %x, %eighth {window = array<i64: 8, 1>, strides = array<i64: 1, 1>,
        dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
        : (tensor<8x3xf32>, tensor<1x1xf32>) -> tensor<1x3xf32>
    ```
  }];
  let arguments = !con(
      (ins MinMax_Tensor:$input, Optional<MinMax_F32Tensor>:$factor),
      MinMax_WindowArguments, (ins MinMax_ZeroPoint:$input_zero_point));
}

//===----------------------------------------------------------------------===//
// Normalizations
//===----------------------------------------------------------------------===//

def MinMax_SoftmaxOp : MinMax_Op<"softmax",
    [MinMax_Quantizable<["inferRange", "findObstacle"]>]> {
  let summary = "Softmax of `input + mask` along the last axis";
  let description = [{
    The mask broadcasts. It is kept apart so that its huge values set no scale.

    ```mlir
    %y = minmax.softmax %scores, %mask : (tensor<4x8xf32>, tensor<1x8xf32>) -> tensor<4x8xf32>
    ```
  }];
  let arguments = (ins MinMax_RealTensor:$input,
                       Optional<MinMax_RealTensor>:$mask);
  let results = (outs MinMax_RealTensor:$result);
}

def MinMax_NormOp
    : MinMax_Op<"norm", [MinMax_Quantizable<["findObstacle"]>]> {
  let summary = "Layer or RMS normalization along the last axis";
  let description = [{
    With `d` the input, less its mean if `centred`, computes
    `d / sqrt(mean(d * d) + epsilon) * scale + shift`. `scale` and `shift` are
    constants that broadcast.

    ```mlir
    %y = minmax.norm %x, %scale, %shift {centred, epsilon = 1.0e-5 : f32}
        : (tensor<4x8xf32>, tensor<1x8xf32>, tensor<1x8xf32>) -> tensor<4x8xf32>
    ```
  }];
  let arguments = (ins MinMax_RealTensor:$input, MinMax_F32Tensor:$scale,
                       MinMax_F32Tensor:$shift, F32Attr:$epsilon,
                       UnitAttr:$centred);
  let results = (outs MinMax_RealTensor:$result);
}

//===----------------------------------------------------------------------===//
// Pointwise arithmetic
//===----------------------------------------------------------------------===//

def MinMax_AffineOp : MinMax_PointwiseOp<"affine",
    [MinMax_Quantizable<["inferRange", "findObstacle"]>]> {
  let summary = "`input * scale + shift`, with constant `scale` and `shift`";
  let description = [{
    Batch norm, bias and division by a constant all take this form. The
    constants stay `f32` in the quantized stage. On integers they and the result
    are `i32`.

    A quotient also has the `divisor` whose reciprocal `scale` is. While the op
    stays in float it divides, so that it rounds as it was written.

    From a type with a scale for each channel to one with a single scale, it can
    leave the codes as they are. That is how a layer reads such a type.

    ```mlir
    %y = minmax.affine %x, %scale, %shift
        : (tensor<4x8xf32>, tensor<1x8xf32>, tensor<1x1xf32>) -> tensor<4x8xf32>
    ```
  }];
  let arguments = (ins MinMax_Tensor:$input, RankedTensorOf<[F32, I32]>:$scale,
                       RankedTensorOf<[F32, I32]>:$shift,
                       Optional<MinMax_F32Tensor>:$divisor);
  let builders = [OpBuilder<(ins "Type":$type, "Value":$input, "Value":$scale, "Value":$shift), [{
    build($_builder, $_state, type, input, scale, shift, Value());
  }]>];
}

class MinMax_BinaryOp<string mnemonic, string sign>
    : MinMax_PointwiseOp<mnemonic, [MinMax_Quantizable<["inferRange"]>]> {
  let summary = "`lhs " # sign # " rhs`";
  let description = [{
    On integers the operands and the result are `i32`. One operand of a quantized
    `add` may be the 32-bit sums of a convolution or linear layer.

    ```mlir
    %y = minmax.}] # mnemonic # [{ %lhs, %rhs : (tensor<4x8xf32>, tensor<1x8xf32>) -> tensor<4x8xf32>
    ```
  }];
  let arguments = (ins MinMax_Tensor:$lhs, MinMax_Tensor:$rhs);
}
def MinMax_AddOp : MinMax_BinaryOp<"add", "+">;
def MinMax_SubOp : MinMax_BinaryOp<"sub", "-">;
def MinMax_MulOp : MinMax_BinaryOp<"mul", "*">;

def MinMax_ClampOp : MinMax_PointwiseOp<"clamp",
    [MinMax_Quantizable<["inferRange"]>, SameOperandsAndResultElementType]> {
  let summary = "Limits values to `[min, max]`";
  let description = [{
    Either bound may be infinite. On integers the bounds are codes.

    NaN stays NaN, unless the op has an `f32` attribute `nan` to put in its place.

    ```mlir
    %y = minmax.clamp %x {min = 0.0 : f32, max = 6.0 : f32} : (tensor<8xf32>) -> tensor<8xf32>
    ```
  }];
  let arguments = (ins MinMax_Tensor:$input, F32Attr:$min, F32Attr:$max);
  let extraClassDeclaration = MinMax_Reify # [{
    /// What a float NaN becomes, unless it stays.
    std::optional<float> getNaNResult();
    void setNaNResult(std::optional<float> value);
  }];
}

def MinMax_MapOp : MinMax_PointwiseOp<"map",
    [MinMax_Quantizable<["inferRange", "findObstacle"]>, IsolatedFromAbove]> {
  let summary = "Any scalar function, applied to each element";
  let description = [{
    The body takes one element per input, with `i8` widened to `i32`, and holds
    only scalar ops. For an `i8` result it yields an `i32` that fits. A quantized map has one input and an `f32` body, and becomes
    a `minmax.table`.

    ```mlir
    %y = minmax.map %x : (tensor<8xf32>) -> tensor<8xf32> {
    ^bb0(%element: f32):
      %0 = math.tanh %element : f32
      minmax.yield %0 : f32
    }
    ```
  }];
  let arguments = (ins
      Variadic<RankedTensorOf<[AnyFloat, MinMax_Quantized, I8, I32]>>:$inputs);
  let results = (outs
      RankedTensorOf<[AnyFloat, MinMax_Quantized, I8, I32]>:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat =
      "operands attr-dict `:` functional-type(operands, results) $body";
}

def MinMax_YieldOp : Op<MinMax_Dialect, "yield",
                        [Pure, Terminator, HasParent<"MapOp">]> {
  let summary = "Ends the body of a `minmax.map`";
  let arguments = (ins AnyTypeOf<[AnyFloat, I32]>:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def MinMax_RequantizeOp : MinMax_PointwiseOp<"requantize"> {
  let summary = "Moves quantized values to another scale and zero point";
  let description = [{
    ```mlir
    %y = minmax.requantize %x
        : (tensor<8x!quant.uniform<i8:f32, 0.1>>) -> tensor<8x!quant.uniform<i8:f32, 0.25:3>>
    ```
  }];
  let arguments = (ins RankedTensorOf<[MinMax_Quantized]>:$input);
  let results = (outs RankedTensorOf<[MinMax_Quantized]>:$result);
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

def MinMax_PinOp : MinMax_Op<"pin", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Identity that holds a tensor's range";
  let description = [{
    Rewrites drop attributes but keep ops, so `minmax.stats` becomes this op
    first. During calibration a pin has no range yet, and `probes` numbers the
    tensors of the original model that it stands for.

    ```mlir
    %y = minmax.pin %x {min = -1.0, max = 3.0} : tensor<8xf32>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$input, OptionalAttr<F64Attr>:$min,
                       OptionalAttr<F64Attr>:$max,
                       OptionalAttr<DictionaryAttr>:$per_channel,
                       OptionalAttr<DictionaryAttr>:$value_counts,
                       OptionalAttr<DictionaryAttr>:$sensitivity,
                       OptionalAttr<DenseI64ArrayAttr>:$probes);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def MinMax_TransposeOp : MinMax_Op<"transpose",
    [MinMax_Quantizable<["inferRange"]>, SameOperandsAndResultElementType]> {
  let summary = "Axis `i` of the result is axis `permutation[i]` of the input";
  let description = [{
    ```mlir
    %y = minmax.transpose %x {permutation = array<i64: 1, 0>} : (tensor<4x8xf32>) -> tensor<8x4xf32>
    ```
  }];
  let arguments = (ins MinMax_Tensor:$input, DenseI64ArrayAttr:$permutation);
}

def MinMax_GatherOp : MinMax_Op<"gather",
    [MinMax_Quantizable<["isHeavy", "inferRange"]>]> {
  let summary = "Picks slices of `input` along `axis`";
  let description = [{
    The axes of `indices` take the place of `axis`. They must be in bounds, which
    `minmax-check-indices` asserts. Embeddings and nearest-neighbour resizing take
    this form. A constant input is quantized like a weight, with one scale per row.

    ```mlir
    %y = minmax.gather %table, %ids {axis = 0} : (tensor<100x8xf32>, tensor<5xi64>) -> tensor<5x8xf32>
    ```
  }];
  let arguments = (ins MinMax_Tensor:$input, RankedTensorOf<[I32, I64]>:$indices,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$axis);
}

def MinMax_PadOp : MinMax_Op<"pad",
    [MinMax_Quantizable<["inferRange", "findObstacle"]>,
     SameOperandsAndResultElementType]> {
  let summary = "Surrounds a tensor with a constant";
  let description = [{
    On integers `value` is a code.

    ```mlir
    %y = minmax.pad %x {low = array<i64: 1>, high = array<i64: 2>, value = 0.0 : f32}
        : (tensor<8xf32>) -> tensor<11xf32>
    ```
  }];
  let arguments = (ins MinMax_Tensor:$input, DenseI64ArrayAttr:$low,
                       DenseI64ArrayAttr:$high, F32Attr:$value);
}

//===----------------------------------------------------------------------===//
// What `!quant.uniform` cannot say
//===----------------------------------------------------------------------===//

def MinMax_Float8 : TypeAttrOf<AnyTypeOf<[F8E4M3FN, F8E5M2]>>;

def MinMax_RoundOp : MinMax_Op<"round"> {
  let summary = "Rounds with parameters found at run time, or to 8-bit floats";
  let description = [{
    The result holds the values that the codes stand for. `format` is an integer
    type of 2 to 16 bits, `f8E4M3FN` or `f8E5M2`.

    With `axes`, the parameters are those of the range over these axes. With
    `group_size` too, of each run of so many along the last one. Otherwise the
    format is a float, and `scale` is a constant: one, or one per channel.

    ```mlir
    %y = minmax.round %x {format = i8, axes = array<i64: 1>} : (tensor<4x8xf32>) -> tensor<4x8xf32>
    ```
  }];
  let arguments = (ins MinMax_F32Tensor:$input,
                       Optional<MinMax_F32Tensor>:$scale, TypeAttr:$format,
                       UnitAttr:$symmetric,
                       OptionalAttr<DenseI64ArrayAttr>:$axes,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$group_size);
  let results = (outs MinMax_F32Tensor:$result);
  let builders = [OpBuilder<(ins "Value":$input, "Value":$scale, "Type":$format), [{
    build($_builder, $_state, input.getType(), input, scale, format, false, {}, {});
  }]>];
}

def MinMax_UnpackOp : MinMax_Op<"unpack"> {
  let summary = "Reads codes of 2, 4 or 8 `bits` from bytes";
  let description = [{
    The last axis of `bytes` holds the last axes of the result. Each byte is
    filled from its lowest bits. Codes are signed, unless the result has an
    unsigned quantized type. Unlike `quant.scast`, it allows a short last block.

    ```mlir
    %codes = minmax.unpack %bytes {bits = 4} : (tensor<4x4xi8>) -> tensor<4x8xi8>
    ```
  }];
  let arguments = (ins MinMax_I8Tensor:$bytes, I64Attr:$bits);
  let results = (outs RankedTensorOf<[MinMax_Quantized, I8]>:$result);
}

def MinMax_DecodeOp : MinMax_Op<"decode"> {
  let summary = "`(codes - zero_point) * scale`, in groups along the last axis";
  let description = [{
    The last axis of the parameters has one index per group, and their others
    broadcast. With `float8`, the codes are the bits of such floats.

    ```mlir
    %y = minmax.decode %codes, %scale, %zero_point {group_size = 4}
        : (tensor<3x8xi8>, tensor<3x2xf32>, tensor<3x2xi8>) -> tensor<3x8xf32>
    ```
  }];
  let arguments = (ins MinMax_I8Tensor:$codes, MinMax_F32Tensor:$scale,
                       MinMax_I8Tensor:$zero_point,
                       ConfinedAttr<I64Attr, [IntPositive]>:$group_size,
                       OptionalAttr<MinMax_Float8>:$float8);
  let results = (outs MinMax_F32Tensor:$result);
}

//===----------------------------------------------------------------------===//
// Integer stage only
//===----------------------------------------------------------------------===//

def MinMax_GroupedLinearOp : MinMax_Op<"grouped_linear"> {
  let summary = "Linear layer with parameters for each group of its inputs";
  let description = [{
    `input` is (..., K) and `weight` is (N, K). K is cut into G equal groups, and
    the weight's parameters are (N, G). The input's have its rank; they have one
    column or G, and one row or all.

    Each group sums `(input - input_zero_point) * (weight - weight_zero_point)`,
    in `i32` or, for an `f32` input, in order. That sum is multiplied by
    `input_scale * weight_scale`, and the groups are added in order. A float has
    no zero point. With `float8`, the weights are the bits of such floats.

    ```mlir
    %y = minmax.grouped_linear %x, %w, %w_scale, %w_zero, %x_scale, %x_zero
        : (tensor<5x8xi8>, tensor<3x8xi8>, tensor<3x2xf32>, tensor<3x2xi8>, tensor<5x1xf32>, tensor<1x1xi32>) -> tensor<5x3xf32>
    ```
  }];
  let arguments = (ins RankedTensorOf<[F32, I8]>:$input, MinMax_I8Tensor:$weight,
                       MinMax_F32Tensor:$weight_scale,
                       MinMax_I8Tensor:$weight_zero_point,
                       MinMax_F32Tensor:$input_scale,
                       MinMax_I32Tensor:$input_zero_point,
                       OptionalAttr<MinMax_Float8>:$float8);
  let results = (outs MinMax_F32Tensor:$result);
  let extraClassDeclaration = MinMax_Reify # [{
    int64_t getGroupSize() {
      return getWeight().getType().getDimSize(1) /
             getWeightScale().getType().getDimSize(1);
    }
  }];
}

let hasVerifier = 0 in {

def MinMax_QuantizeOp : MinMax_PointwiseOp<"quantize"> {
  let summary = "`roundeven(input * inverse_scale) + zero_point`, saturated";
  let description = [{
    NaN becomes the lowest code.

    ```mlir
    %y = minmax.quantize %x {inverse_scale = 10.0 : f32, zero_point = 3 : si32}
        : (tensor<8xf32>) -> tensor<8xi8>
    ```
  }];
  let arguments = (ins MinMax_F32Tensor:$input, F32Attr:$inverse_scale,
                       MinMax_ZeroPoint:$zero_point);
  let results = (outs MinMax_I8Tensor:$result);
}

def MinMax_DequantizeOp : MinMax_PointwiseOp<"dequantize"> {
  let summary = "`(input - zero_point) * scale`";
  let description = [{
    ```mlir
    %y = minmax.dequantize %x, %scale {zero_point = 3 : si32} : (tensor<8xi8>, tensor<1xf32>) -> tensor<8xf32>
    ```
  }];
  let arguments = (ins RankedTensorOf<[I8, I32]>:$input,
                       MinMax_F32Tensor:$scale, MinMax_ZeroPoint:$zero_point);
  let results = (outs MinMax_F32Tensor:$result);
}

def MinMax_RescaleOp : MinMax_PointwiseOp<"rescale"> {
  let summary = "Scales `i32` sums down to codes";
  let description = [{
    Computes `(input * multiplier + 2^(shift - 1)) >> shift` in 64 bits, which
    is TOSA's `SINGLE_ROUND`, adds `zero_point` and clamps to `[min, max]`.

    ```mlir
    %y = minmax.rescale %sums, %multiplier, %shift {min = -128 : si32, max = 127 : si32}
        : (tensor<5x4xi32>, tensor<1x4xi32>, tensor<1x4xi8>) -> tensor<5x4xi8>
    ```
  }];
  let arguments = (ins MinMax_I32Tensor:$input, MinMax_I32Tensor:$multiplier,
                       MinMax_I8Tensor:$shift, MinMax_ZeroPoint:$zero_point,
                       MinMax_Code:$min, MinMax_Code:$max);
  let results = (outs MinMax_I8Tensor:$result);
}

def MinMax_FmaRescaleOp : MinMax_PointwiseOp<"fma_rescale"> {
  let summary = "`minmax.rescale` by one fused multiply-add";
  let description = [{
    The CPU back end uses this form where it has proved that the codes are the
    same. The low bits of `f32(input) * factor + addend` are the code, so
    `addend` is `1.5 * 2^23` plus the zero point.

    ```mlir
    %y = minmax.fma_rescale %sums, %factor, %addend {min = -128 : si32, max = 127 : si32}
        : (tensor<5x4xi32>, tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<5x4xi8>
    ```
  }];
  let arguments = (ins MinMax_I32Tensor:$input, MinMax_F32Tensor:$factor,
                       MinMax_F32Tensor:$addend, MinMax_Code:$min,
                       MinMax_Code:$max);
  let results = (outs MinMax_I8Tensor:$result);
}

def MinMax_TableOp : MinMax_PointwiseOp<"table"> {
  let summary = "`table[input + 128]`";
  let description = [{
    ```mlir
    %y = minmax.table %x {table = array<i8: -128, ...>} : (tensor<8xi8>) -> tensor<8xi8>
    ```
  }];
  let arguments = (ins MinMax_I8Tensor:$input,
                       ConfinedAttr<DenseI8ArrayAttr,
                                    [DenseArrayCount<256>]>:$table);
  let results = (outs MinMax_I8Tensor:$result);
}

} // hasVerifier = 0

include "minmax/Dialect/KernelOps.td"

#endif // MINMAX_DIALECT_OPS_TD
