// RUN: minmax-test-opt %s --quantize-minmax --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @moves
// CHECK: "foreign.op"{{.*}} (tensor<2xi8>) -> tensor<2xi8>
func.func @moves(%x: tensor<2xf32> {minmax.stats = {min = -1.0, max = 1.0}}) -> tensor<2xf32> {
  %y = "foreign.op"(%x) {kind = "moves", minmax.stats = {min = -1.0, max = 1.0}} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @formless
// CHECK-NEXT: %[[Y:.*]] = "foreign.op"(%arg0){{.*}} (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: return %[[Y]]
func.func @formless(%x: tensor<2xf32> {minmax.stats = {min = -1.0, max = 1.0}}) -> tensor<2xf32> {
  // expected-remark @+1 {{this op stays in float: it has no integer form}}
  %y = "foreign.op"(%x) {kind = "formless", minmax.stats = {min = 0.0, max = 9.0}} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @side_effects
// CHECK-NEXT: "foreign.op"(%arg0){{.*}} (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: return
func.func @side_effects(%x: tensor<2xf32> {minmax.stats = {min = -1.0, max = 1.0}}) -> tensor<2xf32> {
  // expected-remark @+1 {{stays in float: it may have side effects}}
  %y = "foreign.op"(%x) {kind = "logs", minmax.stats = {min = -1.0, max = 1.0}} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @half(%x: tensor<2xf16> {minmax.stats = {min = -1.0, max = 1.0}}) -> tensor<2xf32> {
  // expected-remark @+1 {{stays in float: an operand that is no parameter is not a ranked tensor of f32}}
  %y = "foreign.op"(%x) {kind = "moves"} : (tensor<2xf16>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @short_bias(%x: tensor<2xf32> {minmax.stats = {min = -1.0, max = 1.0}}) -> tensor<2xf32> {
  %w = arith.constant dense<1.0> : tensor<2x2xf32>
  %b = arith.constant dense<1.0> : tensor<1xf32>
  // expected-remark @+1 {{a bias for each row}}
  %y = "foreign.op"(%x, %w, %b) {kind = "layer", minmax.stats = {min = -1.0, max = 3.0}}
      : (tensor<2xf32>, tensor<2x2xf32>, tensor<1xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// Moved codes would mean other values on the result's grid.
func.func @moves_between_grids(%x: tensor<2xf32> {minmax.stats = {min = -1.0, max = 1.0}}) -> tensor<2xf32> {
  // expected-error @+1 {{'foreign.op' op has no integer form; expected getIntegerForm to give i8 codes}}
  %y = "foreign.op"(%x) {kind = "computes", minmax.stats = {min = 0.0, max = 9.0}} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @wrong_type(%x: tensor<2xf32> {minmax.stats = {min = -1.0, max = 1.0}}) -> tensor<2xf32> {
  // expected-error @+1 {{has no integer form}}
  %y = "foreign.op"(%x) {kind = "gives no codes", minmax.stats = {min = 0.0, max = 9.0}} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// Some other tool gave it quantized types.
!q = !quant.uniform<i8:f32, 0.5>
func.func @already_quantized(%x: tensor<2xf32> {minmax.stats = {min = -1.0, max = 1.0}}) -> tensor<2xf32> {
  %q = quant.qcast %x : tensor<2xf32> to tensor<2x!q>
  // expected-error @+1 {{has no integer form}}
  %r = "foreign.op"(%q) {kind = "formless"} : (tensor<2x!q>) -> tensor<2x!q>
  %y = quant.dcast %r : tensor<2x!q> to tensor<2xf32>
  return %y : tensor<2xf32>
}
