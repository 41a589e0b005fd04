#ifndef MINMAX_PASSES_TD
#define MINMAX_PASSES_TD

include "mlir/Pass/PassBase.td"

class MinMax_Pass<string name, list<string> dialects = []>
    : Pass<"minmax-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::minmax::MinMaxDialect"] # dialects;
}

def PinStatsPass : MinMax_Pass<"pin-stats"> {
  let summary = "Turn minmax.stats attributes into minmax.pin ops";
  let description = [{
    Runs before anything else, because upstream rewrites drop attributes. It
    also checks that every `dense_resource` has its data.

    ```mlir
    %y = linalg.matmul {minmax.stats = {min = -3.0, max = 4.0}} ...
    ```
    becomes
    ```mlir
    %0 = linalg.matmul ...
    %y = minmax.pin %0 {max = 4.0, min = -3.0} : tensor<1x2xf32>
    ```
  }];
  let options = [
    Option<"statsFile", "stats-file", "std::string", "",
           "A file of ranges by name, which override those in the module">,
  ];
}

def PreparePass : MinMax_Pass<"prepare", ["::mlir::linalg::LinalgDialect"]> {
  let summary = "Inline private helpers, and compute in f32 throughout";
  let description = [{
    Inlines private functions that are called more than once, take a constant, or
    hold no matmul or convolution, as JAX emits for `relu`. Each call then has its
    own weights, input and result ranges, and can fuse with its neighbours.

    Moves `f16` and `bf16` arithmetic to `f32`, with casts where other ops and
    the signature need the old type. So too for `f64` arithmetic on values that
    were `f32` just before, as in PyTorch's layer norm.

    ```mlir
    %y = linalg.add ins(%a, %b : tensor<4xf16>, tensor<4xf16>) ...
    ```
    becomes
    ```mlir
    %0 = minmax.map %a : (tensor<4xf16>) -> tensor<4xf32> ...
    %1 = minmax.map %b : (tensor<4xf16>) -> tensor<4xf32> ...
    %2 = linalg.add ins(%0, %1 : tensor<4xf32>, tensor<4xf32>) ...
    %y = minmax.map %2 : (tensor<4xf32>) -> tensor<4xf16> ...
    ```
  }];
}

def CheckSizesPass : MinMax_Pass<"check-sizes",
    ["::mlir::cf::ControlFlowDialect", "::mlir::linalg::LinalgDialect"]> {
  let summary = "Assert what each op needs of its dynamic sizes";
  let description = [{
    Sizes must agree, windows must fit, slices must lie inside their tensor,
    casts and reshapes must hold, and a quantized sum must be short enough for
    32 bits. Each condition is written in the sizes of the function's arguments,
    so that later rewrites may assume it. One that follows from earlier ones is
    left out, as is such an assertion of the front end's. One that can never hold
    is an error.

    A `tensor.pad` by a negative amount becomes a slice, a dynamic `tensor.empty`
    that is written in slices is zeroed, and empty parts of a concat are dropped.

    ```mlir
    %y = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
    ```
    gains
    ```mlir
    %size = tensor.dim %x, %c0 : tensor<?xf32>
    %holds = arith.cmpi eq, %size, %c4 : index
    cf.assert %holds, "expected size 4 along axis 0; see axis 0 of argument 0 (line 2)"
    ```
  }];
}

def CheckIndicesPass : MinMax_Pass<"check-indices",
    ["::mlir::cf::ControlFlowDialect", "::mlir::linalg::LinalgDialect"]> {
  let summary = "Assert that indices are in bounds, and that integers can be divided";
  let description = [{
    For a `minmax.gather` or a linalg op, the check is a loop of its own before
    the op, over only the axes along which the index varies.

    ```mlir
    %y = minmax.gather %table, %ids {axis = 0} ...
    ```
    gains
    ```mlir
    linalg.generic ... ins(%ids) {
      cf.assert %is_inside, "..."
    }
    ```
  }];
}

def RaisePass : MinMax_Pass<"raise"> {
  let summary = "Raise float linalg and tensor ops to minmax ops";
  let description = [{
    Matches by indexing maps and body, so named and generic ops in any layout
    are alike. Convolutions become channels-last, between transposes. What it
    does not recognize is left as it is.

    ```mlir
    %y = linalg.matmul ins(%x, %weights) outs(%zeros) ...
    ```
    becomes
    ```mlir
    %y = minmax.linear %x, %rows, %bias ...
    ```
  }];
}

include "minmax/TosaPasses.td"

def SimplifyPass : MinMax_Pass<"simplify"> {
  let summary = "Cancel transposes and fold float ops into their neighbours";
  let description = [{
    Sinks transposes and reshapes until they cancel. Folds padding, batch norm,
    bias and division into convolutions, linear layers and pools. Fuses a
    function of one tensor, however many ops spell it, into one `minmax.map`.
    Recognizes softmax, layer norm and RMS norm. Hands the stats of each channel
    to the layer that reads them.

    Changed weights stay as expressions over the original constants, so that no
    float copy of the model is made.

    ```mlir
    %0 = minmax.linear %x, %weights, %bias ...
    %y = minmax.affine %0, %scale, %shift ...
    ```
    becomes
    ```mlir
    %y = minmax.linear %x, %scaled_weights, %shifted_bias ...
    ```
  }];
  let options = [
    Option<"mergeAffines", "merge-affines", "bool", "true",
           "Merge adjacent scales and shifts even where that rounds otherwise">,
  ];
}

def ChooseSchemesPass : MinMax_Pass<"choose-schemes"> {
  let summary = "Record how each op is to be quantized";
  let description = [{
    Writes the settings as `minmax.scheme` on the module, and on each op for which
    the recipe changes them. The later passes read them there. Refuses settings
    that make no sense together, and methods whose stats were not recorded.

    ```mlir
    // settings={weight-type=i4}
    module attributes {minmax.scheme = #minmax.scheme<"weight-type=i4">} ...
    ```
  }];
  let options = [
    Option<"settings", "settings", "std::string", "",
           "Options of quantize-minmax, such as {weight-type=i4 dynamic}">,
    Option<"recipe", "recipe", "std::string", "",
           "A JSON file of settings by op name or kind">,
  ];
}

def ChooseRangesPass : MinMax_Pass<"choose-ranges"> {
  let summary = "Narrow the range of each pin by its scheme's range method";
  let description = [{
    ```mlir
    // range-method=percentile
    %y = minmax.pin %x {min = 0.0, max = 100.0, value_counts = ...}
    ```
    becomes
    ```mlir
    %y = minmax.pin %x {min = 0.0, max = 1.0}
    ```
  }];
}

def RebalancePass : MinMax_Pass<"rebalance"> {
  let summary = "Apply cross-layer equalization and SmoothQuant";
  let description = [{
    Each divides the channels of an activation by factors, and multiplies the
    weights that read them by the same, so the float result does not change. The
    division is folded into the norm or layer before it, if nothing else reads
    that.

    ```mlir
    // smooth-alpha=0.5
    %y = minmax.linear %x, %weights, %bias ...
    ```
    becomes
    ```mlir
    %0 = minmax.affine %x, %inverse_factors, %zeros ...
    %y = minmax.linear %0, %weights_times_factors, %bias ...
    ```
  }];
  let options = [
    Option<"integerNorms", "integer-norms", "bool", "false",
           "Smooth only where the division can be folded, with no float op">,
  ];
}

def SplitOutliersPass : MinMax_Pass<"split-outliers"> {
  let summary = "Spread the outlier channels of a transformer over copies";
  let description = [{
    A few channels of a transformer's activations are ten times the rest, and
    would set the scale of all. This divides each such channel by `n` and feeds
    it to the next linear layer `n` times, with its column of weights repeated.
    The float result is the same, and the layer grows by a sixteenth at most.

    It needs the `per_channel` stats that `minmax calibrate` records.

    ```mlir
    %y = minmax.linear %x, %weights, %bias : (tensor<8x64xf32>, ...
    ```
    becomes
    ```mlir
    %0 = minmax.affine %x, %inverse_counts, %zeros ...
    %1 = minmax.gather %0, %outliers {axis = 1} ...
    %2 = tensor.concat dim(1) %0, %1 ...
    %y = minmax.linear %2, %wider_weights, %bias : (tensor<8x68xf32>, ...
    ```
  }];
  let options = [
    Option<"integerNorms", "integer-norms", "bool", "false",
           "Split only where a norm can do the division, with no float op">,
  ];
}

def ReduceNoisePass : MinMax_Pass<"reduce-noise"> {
  let summary = "Decide where to round, and how finely, by predicted noise";
  let description = [{
    Acts on a module with the stats of `minmax calibrate`, unless its scheme has
    `plain-minmax` or does not pass codes from op to op. It

    - gives dynamic ranges, 16 bits or float to the layers whose noise is worth
      the time;
    - divides attention by its rows' sums after the product with the values;
    - divides a layer's input by a factor for each channel, which the weights take
      up, in an affine op marked `evens_channels`;
    - turns on bias correction;
    - marks the ops between two products `keep_float`, and the first product
      `keep_sums`, wherever integers would round twice.

    `docs/numerics.md` has the formulas.

    ```mlir
    %0 = minmax.linear %x, %weights, %bias ...
    %y = minmax.map %0 ...
    ```
    becomes
    ```mlir
    %even = minmax.affine %x, %inverse_factors, %zeros {evens_channels} ...
    %0 = minmax.linear %even, %weights_times_factors, %bias {keep_sums} ...
    %y = minmax.map %0 {keep_float} ...
    ```
  }];
  let options = [
    Option<"integerNorms", "integer-norms", "bool", "false",
           "Add no float op, and quantize softmax and the norms">,
    Option<"quantizedIo", "quantized-io", "bool", "false",
           "Add no float op, and keep one scale for arguments and results">,
    Option<"strict", "strict", "bool", "false",
           "Leave no matmul or convolution in float">,
    Option<"explain", "explain", "bool", "false",
           "Remark on each layer that gets a slower scheme">,
  ];
}

def AssignTypesPass : MinMax_Pass<"assign-types"> {
  let summary = "Choose what to quantize, and give it !quant.uniform types";
  let description = [{
    Joins the ranges of values that must share a scale, computes MinMax
    parameters, quantizes weights and biases, and puts `quant.qcast` and
    `quant.dcast` where float and quantized ops meet. Where a scheme cannot pass
    codes from op to op, each matmul, convolution and embedding is float to float: its
    operands are quantized, and its result is a float. Removes all pins and
    schemes.

    ```mlir
    %0 = minmax.pin %x {min = 0.0, max = 2.55} : tensor<1x2xf32>
    %y = minmax.linear %0, %weights, %bias ...
    ```
    becomes
    ```mlir
    %0 = quant.qcast %x : tensor<1x2xf32> to tensor<1x2x!quant.uniform<i8:f32, 0.01:-128>>
    %1 = minmax.linear %0, %weight_codes, %bias_codes ...
    %y = quant.dcast %1 ...
    ```
  }];
  let options = [
    Option<"strict", "strict", "bool", "false",
           "Make a matmul or convolution left in float an error">,
    Option<"integerNorms", "integer-norms", "bool", "false",
           "Quantize softmax, layer norm and RMS norm too">,
    Option<"quantizedIo", "quantized-io", "bool", "false",
           "Give public functions quantized arguments and results">,
    Option<"explain", "explain", "bool", "false",
           "Give each op that stays in float the reason, as `why_float`">,
  ];
}

def FoldConstantsPass : MinMax_Pass<"fold-constants"> {
  let summary = "Evaluate the constant operands of minmax ops";
  let description = [{
    Unlike upstream folders, it reads `dense_resource` constants.

    ```mlir
    %w = minmax.transpose %constant {permutation = array<i64: 1, 0>} ...
    ```
    becomes
    ```mlir
    %w = arith.constant dense<...>
    ```
  }];
}

def MakeIntegerPass : MinMax_Pass<"make-integer"> {
  let summary = "Rewrite quantized ops as integer arithmetic";
  let description = [{
    Fixes every multiplier, shift, zero point and table, for all targets. No
    `!quant.uniform` type remains. Back ends compute no parameter, which is why
    they agree bit for bit.

    ```mlir
    %y = minmax.linear %x, %weights, %bias ... -> tensor<1x2x!quant.uniform<i8:f32, 0.1:3>>
    ```
    becomes
    ```mlir
    %0 = minmax.linear %x_codes, %weight_codes, %bias_codes ... -> tensor<1x2xi32>
    %y = minmax.rescale %0, %multipliers, %shifts {zero_point = 3 : si32, ...}
    ```
  }];
}

def ExpandPackedPass : MinMax_Pass<"expand-packed"> {
  let summary = "Spell unpack, decode and grouped_linear with simpler minmax ops";
  let description = [{
    The weights stay packed in the module, and are widened as it runs.

    ```mlir
    %y = minmax.decode %codes, %scale, %zero_point {group_size = 4} ...
    ```
    becomes
    ```mlir
    %0 = minmax.map %codes, %zero_point ...
    %y = minmax.mul %0, %scale ...
    ```
  }];
}

def ToLinalgPass : MinMax_Pass<"to-linalg", ["::mlir::linalg::LinalgDialect"]> {
  let summary = "Lower float and integer minmax ops to upstream dialects";
  let description = [{
    ```mlir
    %y = minmax.conv %x, %weights, %bias ...
    ```
    becomes
    ```mlir
    %0 = linalg.broadcast ins(%bias) ...
    %y = linalg.conv_2d_nhwc_fhwc ins(%x, %weights) outs(%0) ...
    ```
  }];
}

include "minmax/CpuPasses.td"

#endif // MINMAX_PASSES_TD
