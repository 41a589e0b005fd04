// RUN: minmax-opt %s --split-input-file --minmax-reduce-noise | FileCheck %s
// RUN: minmax-opt %s --split-input-file --minmax-reduce-noise=integer-norms \
// RUN:   | FileCheck %s --check-prefix=INTEGER --implicit-check-not=keep_float --implicit-check-not=i16

// The quiet channel gets a scale of its own, and the tanh takes the sums.
// CHECK-LABEL: @uneven_channels
// CHECK: minmax.affine {{.*}}evens_channels
// CHECK: minmax.linear {{.*}}keep_sums{{.*}}bias-correction=true
// CHECK: minmax.map {{.*}}keep_float
// INTEGER-LABEL: @uneven_channels
// INTEGER: minmax.affine {{.*}}evens_channels
!t = tensor<1x2xf32>
module attributes {ptq.measured} {
  func.func @uneven_channels(%raw: !t) -> !t {
    %weights = arith.constant dense<[[0.01, 1.0], [-0.02, 0.5]]> : tensor<2x2xf32>
    %bias = arith.constant dense<0.0> : tensor<2xf32>
    %x = minmax.pin %raw {min = -90.0, max = 90.0} : !t
    %sums = minmax.linear %x, %weights, %bias {
      input_channels = {lowest = array<f32: -90.0, -1.5>, highest = array<f32: 90.0, 1.5>,
                        means = array<f32: 0.0, 0.0>, deviations = array<f32: 40.0, 0.7>, rows = 600},
      sensitivity = {gain = 0.2 : f32, levels = array<f32: 15.0>, token_widths = array<f32: 20.0>}
    } : (!t, tensor<2x2xf32>, tensor<2xf32>) -> !t
    %y = minmax.pin %sums {min = -2.0, max = 2.0} : !t
    %tanh = minmax.map %y : (!t) -> !t {
    ^bb0(%in: f32):
      %out = math.tanh %in : f32
      minmax.yield %out : f32
    }
    %z = minmax.pin %tanh {min = -1.0, max = 1.0} : !t
    return %z : !t
  }
}

// -----

// Of two equal products, only the one whose noise matters gets more than int8.
// CHECK-LABEL: @sensitive_product
// CHECK: minmax.matmul {{.*}}minmax.scheme = #minmax.scheme<"activation-type=i16">
// CHECK: minmax.matmul
// CHECK-NOT: minmax.scheme
// CHECK: return
// INTEGER-LABEL: @sensitive_product
!t = tensor<8x8xf32>
module attributes {ptq.measured} {
  func.func @sensitive_product(%raw: !t) -> (!t, !t) {
    %x = minmax.pin %raw {min = -4.0, max = 4.0} : !t
    %a = minmax.matmul %x, %x {
      sensitivity = {gain = 1.0e4 : f32, levels = array<f32: 1.0, 1.0>, token_widths = array<f32: 8.0, 8.0>}
    } : (!t, !t) -> !t
    %b = minmax.matmul %x, %x {
      sensitivity = {gain = 1.0 : f32, levels = array<f32: 1.0, 1.0>, token_widths = array<f32: 8.0, 8.0>}
    } : (!t, !t) -> !t
    %y = minmax.pin %a {min = -20.0, max = 20.0} : !t
    %z = minmax.pin %b {min = -20.0, max = 20.0} : !t
    return %y, %z : !t, !t
  }
}
