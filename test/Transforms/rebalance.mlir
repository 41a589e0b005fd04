// RUN: minmax-opt %s --minmax-rebalance --minmax-fold-constants | FileCheck %s

// SmoothQuant at 0.5 divides each channel by the root of its magnitude: by 4 and by 2.
// CHECK-DAG: dense<{{\[\[}}2.500000e-01, 5.000000e-01]]>
// CHECK-DAG: dense<{{\[\[}}4.000000e+00, 2.000000e+00], [4.000000e+00, 2.000000e+00]]>
!t = tensor<1x2xf32>
module attributes {minmax.scheme = #minmax.scheme<"smooth-alpha=0.5">} {
  func.func @smooth(%raw: !t) -> !t {
    %weights = arith.constant dense<1.0> : tensor<2x2xf32>
    %bias = arith.constant dense<0.0> : tensor<2xf32>
    %x = minmax.pin %raw {min = -16.0, max = 16.0} : !t
    %y = minmax.linear %x, %weights, %bias {
      input_channels = {lowest = array<f32: -16.0, -4.0>, highest = array<f32: 16.0, 4.0>}
    } : (!t, tensor<2x2xf32>, tensor<2xf32>) -> !t
    return %y : !t
  }
}
