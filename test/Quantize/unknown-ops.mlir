// RUN: minmax-opt %s --allow-unregistered-dialect --verify-diagnostics --quantize-minmax='target=quant strict=true' | FileCheck %s --check-prefixes=CHECK,QUANT
// RUN: minmax-opt %s --allow-unregistered-dialect --verify-diagnostics --quantize-minmax='target=linalg strict=true' | FileCheck %s --implicit-check-not=minmax.linear

!t = tensor<2x2xf32>

// An op of an unknown dialect keeps its float operands, attributes and region.
// CHECK-LABEL: @between_layers
// QUANT: minmax.linear {{.*}}!quant.uniform
// CHECK: "vendor.filter"(%{{.*}}) ({
// CHECK-NEXT: "vendor.done"
// CHECK-NEXT: mode = "sharp"{{.*}} : (tensor<2x2xf32>) -> tensor<2x2xf32>
// QUANT: minmax.linear {{.*}}!quant.uniform
// CHECK: "vendor.log"(%{{.*}}) : (tensor<2x2xf32>) -> ()
func.func @between_layers(%x: !t {minmax.stats = {min = -1, max = 1}}) -> !t {
  %w = arith.constant dense<[[1.0, 0.5], [2.0, 3.0]]> : !t
  %zero = arith.constant dense<0.0> : !t
  %0 = linalg.matmul {minmax.stats = {min = -3, max = 3}} ins(%x, %w : !t, !t) outs(%zero : !t) -> !t
  // expected-remark @below {{filter stays in float: it has no integer form}}
  %1 = "vendor.filter"(%0) ({
    "vendor.done"() : () -> ()
  }) {mode = "sharp", minmax.stats = {min = 0, max = 2}} : (!t) -> !t
  %2 = linalg.matmul {minmax.stats = {min = 0, max = 7}} ins(%1, %w : !t, !t) outs(%zero : !t) -> !t
  "vendor.log"(%2) : (!t) -> ()
  return %2 : !t
}
