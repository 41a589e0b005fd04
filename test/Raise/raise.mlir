// RUN: minmax-opt %s --minmax-raise | FileCheck %s

// CHECK-LABEL: @nchw_conv
// CHECK: %[[X:.*]] = minmax.transpose %arg0 {permutation = array<i64: 0, 2, 3, 1>}
// CHECK: %[[Y:.*]] = minmax.conv %[[X]], {{.*}}dilations = array<i64: 1, 2>{{.*}}strides = array<i64: 2, 1>{{.*}} -> tensor<1x3x5x4xf32>
// CHECK: minmax.transpose %[[Y]] {permutation = array<i64: 0, 3, 1, 2>}
func.func @nchw_conv(%x: tensor<1x2x7x9xf32>) -> tensor<1x4x3x5xf32> {
  %w = arith.constant dense<1.0> : tensor<4x2x3x3xf32>
  %zero = arith.constant dense<0.0> : tensor<1x4x3x5xf32>
  %y = linalg.conv_2d_nchw_fchw {strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}
         ins(%x, %w : tensor<1x2x7x9xf32>, tensor<4x2x3x3xf32>) outs(%zero : tensor<1x4x3x5xf32>) -> tensor<1x4x3x5xf32>
  return %y : tensor<1x4x3x5xf32>
}

#product = {
  indexing_maps = [affine_map<(k, m, n) -> (m, k)>, affine_map<(k, m, n) -> (n, k)>, affine_map<(k, m, n) -> (m, n)>],
  iterator_types = ["reduction", "parallel", "parallel"]
}

// CHECK-LABEL: @generic_matmul
// CHECK: minmax.linear %arg0, {{.*}} -> tensor<2x4xf32>
func.func @generic_matmul(%x: tensor<2x3xf32>) -> tensor<2x4xf32> {
  %w = arith.constant dense<1.0> : tensor<4x3xf32>
  %zero = arith.constant dense<0.0> : tensor<2x4xf32>
  %y = linalg.generic #product ins(%x, %w : tensor<2x3xf32>, tensor<4x3xf32>) outs(%zero : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %b, %a : f32
    %r = arith.addf %p, %sum : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// The maps are a matmul's, but the body is not.
// CHECK-LABEL: @max_of_products
// CHECK-NOT: minmax.
// CHECK: linalg.generic
func.func @max_of_products(%x: tensor<2x3xf32>, %w: tensor<4x3xf32>, %out: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %y = linalg.generic #product ins(%x, %w : tensor<2x3xf32>, tensor<4x3xf32>) outs(%out : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %most: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.maximumf %p, %most : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: @accumulating_matmul
// CHECK: %[[P:.*]] = minmax.matmul %arg0, %arg1
// CHECK: minmax.add %[[P]], %arg2
func.func @accumulating_matmul(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>, %out: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %z = linalg.matmul ins(%x, %y : tensor<2x3xf32>, tensor<3x4xf32>) outs(%out : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %z : tensor<2x4xf32>
}

// CHECK-LABEL: @relu_by_select
// CHECK: minmax.clamp %arg0 {max = 0x7F800000 : f32, min = 0.000000e+00 : f32}
func.func @relu_by_select(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = arith.constant 0.0 : f32
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
         ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %unused: f32):
    %positive = arith.cmpf ugt, %a, %zero : f32
    %r = arith.select %positive, %a, %zero : f32
    linalg.yield %r : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}
