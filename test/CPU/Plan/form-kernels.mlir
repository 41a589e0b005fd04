// RUN: minmax-opt %s --minmax-form-kernels | minmax-opt | FileCheck %s

// A layer takes in the pointwise op after it. The second layer starts a new kernel.
// CHECK-LABEL: @two_layers
// CHECK: %[[FIRST:.*]] = minmax.kernel {
// CHECK-NEXT: minmax.linear
// CHECK-NEXT: %[[RELU:.*]] = minmax.clamp
// CHECK-NEXT: minmax.return %[[RELU]]
// CHECK: minmax.kernel {
// CHECK-NEXT: minmax.linear %[[FIRST]]
!t = tensor<4x8xf32>
func.func @two_layers(%x: !t) -> !t {
  %w = arith.constant dense<0.5> : tensor<8x8xf32>
  %b = arith.constant dense<1.0> : tensor<8xf32>
  %0 = minmax.linear %x, %w, %b : (!t, tensor<8x8xf32>, tensor<8xf32>) -> !t
  %1 = minmax.clamp %0 {min = 0.0 : f32, max = 6.0 : f32} : (!t) -> !t
  %2 = minmax.linear %1, %w, %b : (!t, tensor<8x8xf32>, tensor<8xf32>) -> !t
  return %2 : !t
}

// A reduction and its reader are two stages of one kernel.
// CHECK-LABEL: @stages
// CHECK: minmax.kernel {
// CHECK-NEXT: %[[MAX:.*]] = minmax.max_pool
// CHECK-NEXT: %[[REST:.*]] = minmax.sub
// CHECK-NEXT: minmax.return %[[MAX]], %[[REST]]
func.func @stages(%x: !t) -> !t {
  %0 = minmax.max_pool %x {window = array<i64: 1, 8>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
                           low = array<i64: 0, 0>, high = array<i64: 0, 0>} : (!t) -> tensor<4x1xf32>
  %1 = minmax.sub %x, %0 : (!t, tensor<4x1xf32>) -> !t
  return %1 : !t
}

// No kernel takes weights that are not constant.
// CHECK-LABEL: @weight_argument
// CHECK-NOT: minmax.kernel
func.func @weight_argument(%x: !t, %w: tensor<8x8xf32>, %b: tensor<8xf32>) -> !t {
  %0 = minmax.linear %x, %w, %b : (!t, tensor<8x8xf32>, tensor<8xf32>) -> !t
  return %0 : !t
}
