// RUN: minmax-opt %s --minmax-to-linalg | mlir-opt | FileCheck %s

// A real zero is the zero point's code.
// CHECK-LABEL: @conv_pads_with_the_zero_point
// CHECK: %[[Z:.*]] = arith.constant -100 : i8
// CHECK: tensor.pad %arg0 low[0, 1, 1, 0] high[0, 1, 1, 0]
// CHECK: tensor.yield %[[Z]]
// CHECK: linalg.{{.*}}outs({{.*}}xi32>)
func.func @conv_pads_with_the_zero_point(%x: tensor<?x4x4x2xi8>) -> tensor<?x4x4x3xi32> {
  %w = arith.constant dense<1> : tensor<3x3x3x2xi8>
  %b = arith.constant dense<0> : tensor<3xi32>
  %0 = minmax.conv %x, %w, %b {input_zero_point = -100 : si32, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>} : (tensor<?x4x4x2xi8>, tensor<3x3x3x2xi8>, tensor<3xi32>) -> tensor<?x4x4x3xi32>
  return %0 : tensor<?x4x4x3xi32>
}

// CHECK-LABEL: @rescale_is_64_bit_integer
// CHECK-NOT: f32
// CHECK: arith.muli {{.*}} : i64
// CHECK: arith.shrsi {{.*}} : i64
func.func @rescale_is_64_bit_integer(%x: tensor<4xi32>, %m: tensor<1xi32>, %shift: tensor<1xi8>) -> tensor<4xi8> {
  %0 = minmax.rescale %x, %m, %shift {min = -128 : si32, max = 127 : si32} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}
