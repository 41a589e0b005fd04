// RUN: minmax-opt %s --minmax-prepare | FileCheck %s --implicit-check-not=call

// The helper is inlined, and adds in f32 between casts.
// CHECK-LABEL: @half
// CHECK: (tensor<4xf16>) -> tensor<4xf32>
// CHECK: tensor<4xf32>, tensor<4xf32>
// CHECK: (tensor<4xf32>) -> tensor<4xf16>
!t = tensor<4xf16>
func.func @half(%x: !t) -> !t {
  %y = call @twice(%x) : (!t) -> !t
  return %y : !t
}
func.func private @twice(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %y = linalg.add ins(%x, %x : !t, !t) outs(%empty : !t) -> !t
  return %y : !t
}
