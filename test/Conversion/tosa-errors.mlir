// RUN: minmax-opt %s --minmax-to-tosa --split-input-file --verify-diagnostics | FileCheck %s

func.func @no_such_function(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{TOSA cannot express this 'minmax.map': TOSA has nothing for the 'math.atan' in its body}}
  %y = minmax.map %x : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%a: f32):
    %r = math.atan %a : f32
    minmax.yield %r : f32
  }
  return %y : tensor<4xf32>
}

// -----

func.func @two_dynamic_sizes(%x: tensor<?x?x2x3xf32>) -> tensor<?x?x6xf32> {
  // expected-error @+1 {{it needs a reshape to more than one dynamic size}}
  %y = tensor.collapse_shape %x [[0], [1], [2, 3]] : tensor<?x?x2x3xf32> into tensor<?x?x6xf32>
  return %y : tensor<?x?x6xf32>
}

// -----

func.func @dynamic_stride(%x: tensor<?xi8>) -> tensor<?xi8> {
  // expected-error @+1 {{it strides along an axis of dynamic size}}
  %y = minmax.max_pool %x {window = array<i64: 2>, strides = array<i64: 2>, dilations = array<i64: 1>,
                           low = array<i64: 0>, high = array<i64: 0>} : (tensor<?xi8>) -> tensor<?xi8>
  return %y : tensor<?xi8>
}

// -----

func.func @rank_above_level(%x: tensor<1x1x1x1x1x1x2xf32>) -> tensor<1x1x1x1x1x1x2xf32> {
  // expected-error @+1 {{MAX_RANK}}
  %y = minmax.add %x, %x : (tensor<1x1x1x1x1x1x2xf32>, tensor<1x1x1x1x1x1x2xf32>) -> tensor<1x1x1x1x1x1x2xf32>
  return %y : tensor<1x1x1x1x1x1x2xf32>
}

// -----

// The destination gets no error of its own.
func.func @product(%x: tensor<4xi32>) -> tensor<i32> {
  %empty = tensor.empty() : tensor<i32>
  // expected-error @+1 {{TOSA cannot express this 'linalg.reduce'}}
  %y = linalg.reduce { arith.muli } ins(%x : tensor<4xi32>) outs(%empty : tensor<i32>) dimensions = [0]
  return %y : tensor<i32>
}

// -----

module attributes {tosa.target_env = #tosa.target_env<specification_version = "1.0", level = "8k", profiles = [pro_int], extensions = [int16]>} {
  func.func @named_target(%x: tensor<4xf32>) -> tensor<4xf32> {
    // expected-error @+1 {{requires [pro_fp]}}
    %y = minmax.add %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    return %y : tensor<4xf32>
  }
}

// -----

func.func private @wide_constant() -> tensor<1xi64> {
  // expected-error @+1 {{it needs more than 32 bits}}
  %c = arith.constant dense<5000000000> : tensor<1xi64>
  return %c : tensor<1xi64>
}

// -----

// CHECK-LABEL: @token_ids(%arg0: tensor<2xi32>) -> tensor<4xi32>
// CHECK: dense<[101, 102]> : tensor<2xi32>
// expected-warning @+1 {{TOSA 1.0 has no 64-bit integers}}
func.func @token_ids(%x: tensor<2xi64>) -> tensor<4xi64> {
  %c = arith.constant dense<[101, 102]> : tensor<2xi64>
  %y = tensor.concat dim(0) %c, %x : (tensor<2xi64>, tensor<2xi64>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}
