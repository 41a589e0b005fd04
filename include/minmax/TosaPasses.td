def RaiseTosaPass : MinMax_Pass<"raise-tosa", ["::mlir::math::MathDialect"]> {
  let summary = "Raise float TOSA ops to minmax ops";
  let description = [{
    Reshapes, slices and concatenations become ops of the tensor dialect, and
    float constants `arith.constant`. Other ops are left as they are.

    ```mlir
    %y = tosa.conv2d %x, %weights, %bias, %zero, %zero ...
    ```
    becomes
    ```mlir
    %y = minmax.conv %x, %weights, %bias ...
    ```
  }];
}

def ToTosaPass : MinMax_Pass<"to-tosa", ["::mlir::tosa::TosaDialect"]> {
  let summary = "Lower float and integer minmax ops to TOSA 1.0";
  let description = [{
    Also lowers constants, data movement, and linalg ops with parallel loops
    only. Any other op is an error, as is output that fails strict validation.

    ```mlir
    %y = minmax.rescale %sums, %multipliers, %shifts ...
    ```
    becomes
    ```mlir
    %y = tosa.rescale %sums, %multipliers, %shifts, %zero, %zero_point ...
    ```
  }];
}

def FromTosaPass : MinMax_Pass<"from-tosa"> {
  let summary = "Lower TOSA ops to linalg, arith, tensor and scf";
  let description = [{
    Runs upstream's conversions, if the module holds any TOSA op.

    ```mlir
    %y = tosa.abs %x ...
    ```
    becomes
    ```mlir
    %y = linalg.generic ... { math.absf ... }
    ```
  }];
}
