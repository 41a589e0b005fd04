// RUN: minmax-opt %s | minmax-opt --emit-bytecode | minmax-opt --mlir-print-op-generic | minmax-opt | FileCheck %s

// CHECK-LABEL: @stats
// CHECK-SAME: {minmax.stats = {max = 2.000000e+00 : f32, min = 0 : i64}}
func.func @stats(%x: tensor<2xf32> {minmax.stats = {min = 0, max = 2.0 : f32}}) {
  // CHECK: math.exp %arg0 {minmax.stats = {max = 1.000000e+00 : f64, min = 1.000000e+00 : f64, other}}
  %0 = math.exp %x {minmax.stats = {min = 1.0, max = 1.0, other}} : tensor<2xf32>
  return
}

// CHECK-LABEL: @float
func.func @float(%x: tensor<?x5x5x4xf32>, %w: tensor<6x3x3x2xf32>, %b: tensor<6xf32>, %m: tensor<2x2xf32>, %row: tensor<1x2xf32>) {
  // CHECK: minmax.conv %arg0, %arg1, %arg2 {dilations = array<i64: 1, 1>, high = array<i64: 1, 0>, low = array<i64: 1, 0>, strides = array<i64: 2, 1>} : ({{.*}}) -> tensor<?x3x3x6xf32>
  %0 = minmax.conv %x, %w, %b {strides = array<i64: 2, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 0>, high = array<i64: 1, 0>} : (tensor<?x5x5x4xf32>, tensor<6x3x3x2xf32>, tensor<6xf32>) -> tensor<?x3x3x6xf32>
  // CHECK: minmax.matmul %arg4, %arg3 :
  %1 = minmax.matmul %row, %m : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  // CHECK: minmax.max_pool %arg3 {{.*}}window = array<i64: 0, 1>}
  %2 = minmax.max_pool %m {window = array<i64: 0, 1>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>} : (tensor<2x2xf32>) -> tensor<1x2xf32>
  // CHECK: minmax.sum_pool %arg3, %arg4 {{.*}}window = array<i64: 2, 1>}
  %3 = minmax.sum_pool %m, %row {window = array<i64: 2, 1>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>} : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  // CHECK: minmax.affine %arg3, %arg4, %arg4 :
  %4 = minmax.affine %m, %row, %row : (tensor<2x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  // CHECK: minmax.sub %arg4, %arg3 :
  %5 = minmax.sub %row, %m : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  // CHECK: minmax.clamp %arg3 {max = 0x7F800000 : f32, min = 0.000000e+00 : f32}
  %6 = minmax.clamp %m {min = 0.0 : f32, max = 0x7F800000 : f32} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  // CHECK: minmax.map %arg3
  // CHECK: %[[TANH:.*]] = math.tanh
  // CHECK-NEXT: minmax.yield %[[TANH]]
  %7 = minmax.map %m : (tensor<2x2xf32>) -> tensor<2x2xf32> {
  ^bb0(%a: f32):
    %r = math.tanh %a : f32
    minmax.yield %r : f32
  }
  // CHECK: minmax.pin %arg3 {max = 2.000000e+00 : f64, min = -1.000000e+00 : f64} : tensor<2x2xf32>
  %8 = minmax.pin %m {min = -1.0, max = 2.0} : tensor<2x2xf32>
  // CHECK: minmax.transpose %arg4 {permutation = array<i64: 1, 0>}
  %9 = minmax.transpose %row {permutation = array<i64: 1, 0>} : (tensor<1x2xf32>) -> tensor<2x1xf32>
  // CHECK: minmax.pad %arg4 {high = array<i64: 0, 2>, low = array<i64: 1, 0>, value = 3.000000e+00 : f32}
  %10 = minmax.pad %row {low = array<i64: 1, 0>, high = array<i64: 0, 2>, value = 3.0 : f32} : (tensor<1x2xf32>) -> tensor<2x4xf32>
  return
}

!x = tensor<1x2x!quant.uniform<i8:f32, 0.5:-3>>
!w = tensor<2x2x!quant.uniform<i8<-127:127>:f32:0, {1.0, 2.0}>>
!b = tensor<2x!quant.uniform<i32:f32:0, {0.5, 1.0}>>

// CHECK-LABEL: @quantized
func.func @quantized(%x: !x, %w: !w, %b: !b) {
  // CHECK: minmax.linear %arg0, %arg1, %arg2 : {{.*}} -> tensor<1x2x!quant.uniform<i8:f32, 5.000000e-01:-3>>
  %0 = minmax.linear %x, %w, %b : (!x, !w, !b) -> !x
  // CHECK: minmax.requantize %arg0 : {{.*}} -> tensor<1x2x!quant.uniform<i8:f32, 2.000000e+00>>
  %1 = minmax.requantize %x : (!x) -> tensor<1x2x!quant.uniform<i8:f32, 2.0>>
  return
}

// CHECK-LABEL: @integer
func.func @integer(%real: tensor<2xf32>, %sums: tensor<2xi32>) {
  // CHECK: minmax.quantize %arg0 {inverse_scale = 4.000000e+00 : f32, zero_point = -19 : si32}
  %0 = minmax.quantize %real {inverse_scale = 4.0 : f32, zero_point = -19 : si32} : (tensor<2xf32>) -> tensor<2xi8>
  // CHECK: minmax.rescale %arg1, %arg1, %0 {max = 127 : si32, min = -5 : si32}
  %1 = minmax.rescale %sums, %sums, %0 {min = -5 : si32, max = 127 : si32} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi8>) -> tensor<2xi8>
  // CHECK: minmax.fma_rescale %arg1, %arg0, %arg0 {max = 127 : si32, min = -5 : si32}
  %2 = minmax.fma_rescale %sums, %real, %real {min = -5 : si32, max = 127 : si32} : (tensor<2xi32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xi8>
  // CHECK: minmax.dequantize %0, %arg0 {zero_point = 3 : si32}
  %3 = minmax.dequantize %0, %real {zero_point = 3 : si32} : (tensor<2xi8>, tensor<2xf32>) -> tensor<2xf32>
  return
}
