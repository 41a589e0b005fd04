// RUN: minmax-opt %s --minmax-fold-constants | FileCheck %s --implicit-check-not=blob

// CHECK-LABEL: @transposed_resource
// CHECK-NEXT: %[[W:.*]] = arith.constant dense<{{\[}}[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]>
// CHECK-NEXT: minmax.matmul %arg0, %[[W]]
func.func @transposed_resource(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense_resource<blob> : tensor<2x2xf32>
  %0 = minmax.transpose %w {permutation = array<i64: 1, 0>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = minmax.matmul %x, %0 : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
}

{-# dialect_resources: {builtin: {blob: "0x040000000000803F000000400000404000008040"}} #-}
