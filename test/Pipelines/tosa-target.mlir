// Lowering leaves nothing of TOSA, and changes nothing in a module without it.

// RUN: minmax-opt %s --minmax-from-tosa | FileCheck %s --implicit-check-not=tosa.
// RUN: minmax-opt %S/../Inputs/matmul.mlir -o %t
// RUN: minmax-opt %S/../Inputs/matmul.mlir --minmax-from-tosa | diff - %t

// CHECK: tensor.collapse_shape
module attributes {tosa.target_env = #tosa.target_env<specification_version = "1.0", level = "8k", profiles = [pro_int], extensions = [int16]>} {
  func.func @forward(%x: tensor<2x3xi8>) -> tensor<6xi8> {
    %shape = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1>
    %y = tosa.reshape %x, %shape : (tensor<2x3xi8>, !tosa.shape<1>) -> tensor<6xi8>
    return %y : tensor<6xi8>
  }
}
