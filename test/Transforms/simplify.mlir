// RUN: minmax-opt %s --minmax-simplify --minmax-fold-constants | FileCheck %s

// CHECK-LABEL: @transposes_cancel_across_a_clamp
// CHECK-NEXT: %[[Y:.*]] = minmax.clamp %arg0
// CHECK-NEXT: return %[[Y]]
func.func @transposes_cancel_across_a_clamp(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = minmax.transpose %x {permutation = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = minmax.clamp %0 {min = 0.0 : f32, max = 6.0 : f32} : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %2 = minmax.transpose %1 {permutation = array<i64: 1, 0>} : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: @affine_folds_into_a_layer
// CHECK-DAG: %[[W:.*]] = arith.constant dense<{{\[}}[2.000000e+00, 4.000000e+00], [-3.000000e+00, -4.000000e+00]]>
// CHECK-DAG: %[[B:.*]] = arith.constant dense<[1.200000e+01, 1.900000e+01]>
// CHECK: %[[Y:.*]] = minmax.linear %arg0, %[[W]], %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @affine_folds_into_a_layer(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %b = arith.constant dense<1.0> : tensor<2xf32>
  %scale = arith.constant dense<[[2.0, -1.0]]> : tensor<1x2xf32>
  %shift = arith.constant dense<[[10.0, 20.0]]> : tensor<1x2xf32>
  %0 = minmax.linear %x, %w, %b : (tensor<1x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  %1 = minmax.affine %0, %scale, %shift : (tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
}

// A zero can win a maximum, so that padding must stay.
// CHECK-LABEL: @only_neutral_padding_folds
// CHECK-DAG: minmax.sum_pool %arg0 {{.*}}low = array<i64: 1>
// CHECK-DAG: %[[PADDED:.*]] = minmax.pad %arg0
// CHECK-DAG: minmax.max_pool %[[PADDED]] {{.*}}low = array<i64: 0>
func.func @only_neutral_padding_folds(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %0 = minmax.pad %x {low = array<i64: 1>, high = array<i64: 0>, value = 0.0 : f32} : (tensor<3xf32>) -> tensor<4xf32>
  %1 = minmax.sum_pool %0 {window = array<i64: 2>, strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>} : (tensor<4xf32>) -> tensor<3xf32>
  %2 = minmax.max_pool %0 {window = array<i64: 2>, strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>} : (tensor<4xf32>) -> tensor<3xf32>
  return %1, %2 : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @clamps_merge
// CHECK-NEXT: minmax.clamp %arg0 {max = 6.000000e+00 : f32, min = 0.000000e+00 : f32}
// CHECK-NEXT: return
func.func @clamps_merge(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = minmax.clamp %x {min = 0.0 : f32, max = 9.0 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = minmax.clamp %0 {min = -1.0 : f32, max = 6.0 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @function_of_one_tensor_is_one_map
// CHECK-NEXT: minmax.map %arg0 :
// CHECK: math.tanh
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: minmax.yield
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @function_of_one_tensor_is_one_map(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = minmax.map %x : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: f32):
    %r = math.tanh %a : f32
    minmax.yield %r : f32
  }
  %1 = minmax.mul %x, %0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
