// RUN: minmax-opt %s --minmax-make-integer | FileCheck %s --implicit-check-not=quant.

!x = tensor<1x2x!quant.uniform<i8:f32, 0.5:-3>>
!w = tensor<2x2x!quant.uniform<i8<-127:127>:f32:0, {1.0, 3.0}>>
!b = tensor<2x!quant.uniform<i32:f32:0, {0.5, 1.5}>>
!y = tensor<1x2x!quant.uniform<i8:f32, 2.0:10>>

// The factors are 1/4 and 3/4, with the 24th bit set. The clamp joins the rescale.
// CHECK-LABEL: @layer
// CHECK-DAG: %[[X:.*]] = minmax.quantize %arg0 {inverse_scale = 2.000000e+00 : f32, zero_point = -3 : si32}
// CHECK-DAG: %[[SUMS:.*]] = minmax.linear %[[X]], {{.*}} {input_zero_point = -3 : si32} {{.*}} -> tensor<1x2xi32>
// CHECK-DAG: %[[M:.*]] = arith.constant dense<{{\[}}[1073741952, 1610612864]]>
// CHECK-DAG: %[[SHIFT:.*]] = arith.constant dense<{{\[}}[32, 31]]>
// CHECK-DAG: %[[Y:.*]] = minmax.rescale %[[SUMS]], %[[M]], %[[SHIFT]] {max = 13 : si32, min = 10 : si32, zero_point = 10 : si32}
// CHECK: minmax.dequantize %[[Y]], {{.*}} {zero_point = 10 : si32}
func.func @layer(%real: tensor<1x2xf32>, %weights: tensor<2x2xi8>, %bias: tensor<2xi32>) -> tensor<1x2xf32> {
  %x = quant.qcast %real : tensor<1x2xf32> to !x
  %w = quant.scast %weights : tensor<2x2xi8> to !w
  %b = quant.scast %bias : tensor<2xi32> to !b
  %0 = minmax.linear %x, %w, %b : (!x, !w, !b) -> !y
  %1 = minmax.clamp %0 {min = 0.0 : f32, max = 6.0 : f32} : (!y) -> !y
  %2 = quant.dcast %1 : !y to tensor<1x2xf32>
  return %2 : tensor<1x2xf32>
}

!in = tensor<2x!quant.uniform<i8:f32, 1.0>>
!out = tensor<2x!quant.uniform<i8:f32, 2.0:-128>>

// Half of |x|, with ties to even, from x = -128 on.
// CHECK-LABEL: @table
// CHECK: minmax.table {{.*}}array<i8: -64, -64, -65, -66, -66, -66, -67,
func.func @table(%real: tensor<2xf32>) -> tensor<2xf32> {
  %x = quant.qcast %real : tensor<2xf32> to !in
  %0 = minmax.map %x : (!in) -> !out {
  ^bb0(%a: f32):
    %r = math.absf %a : f32
    minmax.yield %r : f32
  }
  %1 = quant.dcast %0 : !out to tensor<2xf32>
  return %1 : tensor<2xf32>
}
