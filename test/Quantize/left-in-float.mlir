// RUN: minmax-opt %s --quantize-minmax=target=quant --verify-diagnostics | FileCheck %s --implicit-check-not=quant.
// RUN: not minmax-opt %s --quantize-minmax=strict=true 2>&1 | grep 'error: .* stays in float' | count 4

// CHECK-LABEL: @no_input_stats
func.func @no_input_stats(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = arith.constant dense<1.0> : tensor<2x2xf32>
  %zero = arith.constant dense<0.0> : tensor<2x2xf32>
  // expected-warning @below {{stays in float: an input has no stats}}
  %y = linalg.matmul {minmax.stats = {min = 0, max = 1}} ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zero : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @no_result_stats
func.func @no_result_stats(%x: tensor<2x2xf32> {minmax.stats = {min = 0, max = 1}}) -> tensor<2x2xf32> {
  %zero = arith.constant dense<0.0> : tensor<2x2xf32>
  // expected-warning @below {{stays in float: its result has no stats}}
  %y = linalg.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zero : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @nan_weight
func.func @nan_weight(%x: tensor<2x2xf32> {minmax.stats = {min = 0, max = 1}}) -> tensor<2x2xf32> {
  %w = arith.constant dense<[[1.0, 0x7FC00000], [2.0, 3.0]]> : tensor<2x2xf32>
  %zero = arith.constant dense<0.0> : tensor<2x2xf32>
  // expected-warning @below {{stays in float: its weight or bias holds NaN}}
  %y = linalg.matmul {minmax.stats = {min = 0, max = 1}} ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zero : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @doubles
// CHECK: linalg.matmul
func.func @doubles(%x: tensor<2x2xf64> {minmax.stats = {min = 0, max = 1}}) -> tensor<2x2xf64> {
  // expected-warning @below {{stays in float: its elements are not f32}}
  %y = linalg.matmul {minmax.stats = {min = 0, max = 3}} ins(%x, %x : tensor<2x2xf64>, tensor<2x2xf64>) outs(%x : tensor<2x2xf64>) -> tensor<2x2xf64>
  return %y : tensor<2x2xf64>
}
