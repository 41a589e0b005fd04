// The passes of the CPU back end. Passes.td includes this.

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
