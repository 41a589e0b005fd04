// RUN: minmax-opt %s --minmax-pin-stats | FileCheck %s --implicit-check-not=minmax.stats

// CHECK-LABEL: @every_place
// CHECK-NEXT: %[[X:.*]] = minmax.pin %arg0 {max = 2.000000e+00 : f64, min = -1.000000e+00 : f64}
// CHECK-NEXT: %[[EXP:.*]] = math.exp %[[X]]
// CHECK-NEXT: %[[Y:.*]] = minmax.pin %[[EXP]] {max = 8.000000e+00 : f64, min = 0.000000e+00 : f64}
// CHECK-NEXT: %[[NEG:.*]] = arith.negf %[[Y]]
// CHECK-NEXT: %[[Z:.*]] = minmax.pin %[[NEG]] {max = 0.000000e+00 : f64, min = -8.000000e+00 : f64}
// CHECK-NEXT: return %[[Z]]
func.func @every_place(%x: tensor<2xf32> {minmax.stats = {min = -1, max = 2.0 : f32}})
    -> (tensor<2xf32> {minmax.stats = {min = -8.0, max = 0.0}}) {
  %y = math.exp %x {minmax.stats = {min = 0.0, max = 8.0}} : tensor<2xf32>
  %z = arith.negf %y : tensor<2xf32>
  return %z : tensor<2xf32>
}

func.func private @pair() -> (tensor<2xf32>, tensor<2xf32>)

// CHECK-LABEL: @several_results
// CHECK-NEXT: %[[R:.*]]:2 = call
// CHECK-NEXT: %[[PIN:.*]] = minmax.pin %[[R]]#1
// CHECK-NEXT: return %[[R]]#0, %[[PIN]]
func.func @several_results() -> (tensor<2xf32>, tensor<2xf32>) {
  %r:2 = call @pair() {minmax.stats = [unit, {min = 0.0, max = 1.0}]} : () -> (tensor<2xf32>, tensor<2xf32>)
  return %r#0, %r#1 : tensor<2xf32>, tensor<2xf32>
}
