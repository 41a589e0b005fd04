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

defvar MinMax_IsaOption = Option<"isa", "isa", "std::string", "\"host\"",
    "The instruction set, by a name that `minmax run --help` lists">;

def SkipUnusedRowsPass : MinMax_Pass<"skip-unused-rows"> {
  let summary = "Shrink the ops of whose results only one slice is read";
  let description = [{
    A classifier reads one token of its last layer, which then computes only that.

    ```mlir
    %0 = minmax.linear %x, %weights, %bias ... -> tensor<1x128x8xf32>
    %y = tensor.extract_slice %0[0, 0, 0] [1, 1, 8] [1, 1, 1] ...
    ```
    becomes
    ```mlir
    %row = tensor.extract_slice %x[0, 0, 0] [1, 1, 4] [1, 1, 1] ...
    %y = minmax.linear %row, %weights, %bias ... -> tensor<1x1x8xf32>
    ```
  }];
}

def SelectRescalesPass : MinMax_Pass<"select-rescales"> {
  let summary = "Rescale by one fused multiply-add, where that is provably exact";
  let description = [{
    ```mlir
    %y = minmax.rescale %sums, %multipliers, %shifts ...
    ```
    becomes
    ```mlir
    %y = minmax.fma_rescale %sums, %factors, %addends ...
    ```
  }];
  let options = [MinMax_IsaOption];
}

def FormKernelsPass : MinMax_Pass<"form-kernels"> {
  let summary = "Fuse ops into minmax.kernel ops";
  let description = [{
    The first stage of the CPU back end. Each convolution, matmul or pool takes in
    the pointwise ops around it. Ops that no kernel speeds up are left for
    `minmax-to-linalg`. The pipeline `minmax-to-kernels` runs the passes from
    `minmax-skip-unused-rows` to `minmax-emit-kernels`.

    ```mlir
    %0 = minmax.linear %x, %weights, %bias ...
    %y = minmax.dequantize %0, %scale ...
    ```
    becomes
    ```mlir
    %y = minmax.kernel {
      %0 = minmax.linear %x, %weights, %bias ...
      %1 = minmax.dequantize %0, %scale ...
      minmax.return %1 ...
    }
    ```
  }];
}

def PlanKernelsPass : MinMax_Pass<"plan-kernels"> {
  let summary = "Choose each kernel's algorithm, microkernel, tile and layout";
  let description = [{
    The second stage. A cost model reads the shapes and the weights, and its
    choices become attributes of `minmax.kernel`.

    ```mlir
    %y = minmax.kernel { ... }
    ```
    becomes
    ```mlir
    %y = minmax.kernel as winograd attributes {band = 2, isa = "avx2", microkernel = "vpmaddwd",
        patch = array<i64: 4, 4>, tile = array<i64: 6, 16>} { ... }
    ```
  }];
  let options = [
    MinMax_IsaOption,
    Option<"threads", "threads", "unsigned", "1",
           "The number of threads to size the tasks for; any number can run them">,
  ];
}

def EmitKernelsPass : MinMax_Pass<"emit-kernels", [
    "::mlir::bufferization::BufferizationDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"]> {
  let summary = "Replace each planned kernel with a call to generated vector code";
  let description = [{
    The third stage. It packs the weights as the microkernel needs them, and emits
    a function over a range of tasks. The call takes all of them on one thread.

    ```mlir
    %y = minmax.kernel as direct attributes {...} { ... }
    ```
    becomes
    ```mlir
    call @kernel_0(%c0, %tasks, %scratch, %packed_weights, %bias, %input, %output)
    %y = bufferization.to_tensor %output ...
    ```
  }];
}

def ReserveScratchPass : MinMax_Pass<"reserve-scratch", ["::mlir::memref::MemRefDialect"]> {
  let summary = "Make each kernel's scratch memory large enough for several threads";
  let description = [{
    It runs before memory is planned, so that a call on the default number of threads
    allocates nothing. Further threads take their scratch memory from the heap.

    ```mlir
    %scratch = memref.alloc() : memref<640xi8>
    ```
    becomes
    ```mlir
    %all = memref.alloc() : memref<1280xi8>
    %scratch = memref.view %all[%c0][] : memref<1280xi8> to memref<640xi8>
    ```
  }];
  let options = [
    Option<"threads", "threads", "unsigned", "1", "The default number of threads">,
  ];
}

def ScheduleKernelsPass : MinMax_Pass<"schedule-kernels",
    ["::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect"]> {
  let summary = "Share the tasks of each kernel among a team of threads";
  let description = [{
    The last stage, which runs once memory is planned. All kernels get one
    signature, and are called through `minmax.team.run`. That reads the number of
    threads at run time, and gives each an equal run of adjacent tasks.

    ```mlir
    call @kernel_0(%c0, %tasks, %scratch, %input, %output)
    ```
    becomes
    ```mlir
    llvm.call @minmax.team.run(%kernel_0, %tasks, %scratch, %bytes, %reserved_threads, %operands)
    ```
  }];
  let options = [
    Option<"threads", "threads", "unsigned", "1",
           "The default number of threads; more than one links to OpenMP">,
  ];
}

def ApproximateMathPass : MinMax_Pass<"approximate-math",
    ["::mlir::vector::VectorDialect"]> {
  let summary = "Expand exp, erf and tanh into polynomials";
  let description = [{
    They vectorize, and give the same bits in kernels and in plain loops.

    ```mlir
    %y = math.exp %x : f32
    ```
    becomes
    ```mlir
    %0 = arith.mulf %x, %log2_e : f32
    ...
    ```
  }];
}

def MarkEntriesPass : MinMax_Pass<"mark-entries",
    ["::mlir::bufferization::BufferizationDialect"]> {
  let summary = "Give public functions a C interface and keep their signatures";
  let description = [{
    The `tensor_signature` attribute survives lowering to the LLVM dialect, where
    `minmax run` reads it.

    ```mlir
    func.func @f(%x: tensor<2xf32>) -> tensor<2xf32>
    ```
    gains
    ```mlir
    attributes {llvm.emit_c_interface, tensor_signature = (tensor<2xf32>) -> tensor<2xf32>}
    ```
  }];
}

def GlobalConstantsPass : MinMax_Pass<"global-constants", [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect"]> {
  let summary = "Move constant tensors into globals";
  let description = [{
    Bufferization would do the same, but searches all globals for each constant.

    ```mlir
    %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
    ```
    becomes
    ```mlir
    %0 = memref.get_global @... : memref<2xf32>
    %w = bufferization.to_tensor %0 ...
    ```
  }];
}

def CopyViewsPass : MinMax_Pass<"copy-views", ["::mlir::memref::MemRefDialect"]> {
  let summary = "Copy the buffers that cannot stay views";
  let description = [{
    Bufferization casts a strided view to a contiguous type wherever the strides
    of that type are dynamic. Such a view is copied instead. So is a result of a
    public function that may share memory with another, since the caller frees
    each.

    ```mlir
    %y = memref.cast %view : memref<?x?xf32, strided<[?, 1]>> to memref<?x?xf32>
    ```
    becomes
    ```mlir
    %y = memref.alloc(%rows, %columns) : memref<?x?xf32>
    memref.copy %view, %y ...
    ```
  }];
}

def ToCInterfacePass : MinMax_Pass<"to-c-interface", [
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect"]> {
  let summary = "Wrap a function on buffers in one that takes plain pointers";
  let description = [{
    The new function, `minmax.run`, takes a workspace and writes its results into
    the caller's memory. Everything but kernels is inlined into it. `minmax run`
    and `minmax compile` call models through it.

    ```mlir
    func.func @f(%x: memref<?x2xf32>) -> memref<2xf32>
    ```
    gains
    ```mlir
    func.func @minmax.run(%workspace: !llvm.ptr, %x: !llvm.ptr, %rows: i64, %y: !llvm.ptr) -> !llvm.ptr
    ```
  }];
  let options = [
    Option<"entry", "entry", "std::string", "", "The function to wrap">,
  ];
}

def ReturnFailuresPass : MinMax_Pass<"return-failures",
    ["::mlir::LLVM::LLVMDialect"]> {
  let summary = "Make a failed assertion in minmax.run return its message";
  let description = [{
    ```mlir
    cf.assert %holds, "expected ..."
    ```
    becomes
    ```mlir
    cf.cond_br %holds, ^passed, ^failed
    ^failed:
      return %message : !llvm.ptr
    ```
  }];
}

def UnwindFailuresPass : MinMax_Pass<"unwind-failures", ["::mlir::LLVM::LLVMDialect"]> {
  let summary = "Make minmax.run return the failures of the functions that it calls";
  let description = [{
    Works on the LLVM dialect, for what could not be inlined: recursive functions
    and the output of `target=cpu`. A failed assertion or allocation returns
    through each caller, and the blocks that the call still holds are freed.

    ```mlir
    llvm.call @f(%x)
    ```
    becomes
    ```mlir
    llvm.call @f(%x, %state)
    llvm.cond_br %has_no_message, ^passed, ^failed
    ```
  }];
}

def PlanMemoryPass : MinMax_Pass<"plan-memory", [
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"]> {
  let summary = "Place temporary buffers in one arena, and free all others";
  let description = [{
    Buffers of static size whose lifetimes do not overlap share memory, so a call
    allocates its temporaries once.

    In `minmax.run` the arena is part of the caller's workspace. So are buffers of
    dynamic size, which share heap blocks that last from call to call.

    ```mlir
    %a = memref.alloc() : memref<16xf32>
    ```
    becomes
    ```mlir
    %a = memref.view %arena[%c0][] : memref<64xi8> to memref<16xf32>
    ```
  }];
}

#endif // MINMAX_PASSES_TD
