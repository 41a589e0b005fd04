def RaiseTosaPass : MinMax_Pass<"raise-tosa", ["::mlir::math::MathDialect"]> {
  let summary = "Raise float TOSA ops to minmax ops";
  let description = [{
    Reshapes, slices and concatenations become ops of the tensor dialect, and
    float constants `arith.constant`. Other ops are left as they are.
  }];
}

def ToTosaPass : MinMax_Pass<"to-tosa", ["::mlir::tosa::TosaDialect"]> {
  let summary = "Lower float and integer minmax ops to TOSA 1.0";
  let description = [{
    Also lowers constants, data movement, and linalg ops with parallel loops
    only. Any other op is an error, as is output that fails strict validation.
  }];
}

def FromTosaPass : MinMax_Pass<"from-tosa"> {
  let summary = "Lower TOSA ops to linalg, arith, tensor and scf";
  let description = [{
    Runs upstream's conversions, if the module holds any TOSA op.
  }];
}
