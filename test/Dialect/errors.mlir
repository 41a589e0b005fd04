// RUN: minmax-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected 'minmax.stats' to be a dictionary}}
func.func @f(%x: tensor<2xf32> {minmax.stats = [0.0, 1.0]}) {
  return
}

// -----

// expected-error @below {{'minmax.stats' has no 'max'}}
func.func @f(%x: tensor<2xf32> {minmax.stats = {min = 0.0}}) {
  return
}

// -----

// expected-error @below {{expected 'min' in 'minmax.stats' to be a number}}
func.func @f(%x: tensor<2xf32> {minmax.stats = {min = "0", max = 1.0}}) {
  return
}

// -----

// expected-error @below {{expected 'max' in 'minmax.stats' to be a number}}
func.func @f(%x: tensor<2xf32> {minmax.stats = {min = 0.0, max = true}}) {
  return
}

// -----

// expected-error @below {{expected 'min' in 'minmax.stats' to be a finite f32}}
func.func @f(%x: tensor<2xf32> {minmax.stats = {min = 0x7FC00000 : f32, max = 1.0}}) {
  return
}

// -----

// expected-error @below {{expected 'max' in 'minmax.stats' to be a finite f32}}
func.func @f(%x: tensor<2xf32> {minmax.stats = {min = 0.0, max = 1.0e39}}) {
  return
}

// -----

// expected-error @below {{expected min <= max in 'minmax.stats'}}
func.func @f(%x: tensor<2xf32> {minmax.stats = {min = 2.0, max = 1.0}}) {
  return
}

// -----

// expected-error @below {{to describe a ranked float tensor}}
func.func @f(%x: tensor<2xi32> {minmax.stats = {min = 0, max = 1}}) {
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{expected min <= max in 'minmax.stats'}}
  %0 = math.exp %x {minmax.stats = {min = 0, max = -1}} : tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{on a function argument or on an op with a result}}
  func.call @f(%x) {minmax.stats = {min = 0, max = 1}} : (tensor<2xf32>) -> ()
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{to be an array of 2 entries}}
  %0:2 = builtin.unrealized_conversion_cast %x : tensor<2xf32> to tensor<2xf32>, tensor<2xf32> {minmax.stats = {min = 0, max = 1}}
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{minmax.stat}}
  %0 = math.exp %x {minmax.stat = {min = 0, max = 1}} : tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<4x4x4xf32>, %w: tensor<2x3x3x4xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{expected the input to have rank 4}}
  %0 = minmax.conv %x, %w, %b {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>} : (tensor<4x4x4xf32>, tensor<2x3x3x4xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x4xf32>, %w: tensor<2x3x3x4xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{expected axis 1 of the result to have size 2}}
  %0 = minmax.conv %x, %w, %b {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>} : (tensor<1x4x4x4xf32>, tensor<2x3x3x4xf32>, tensor<2xf32>) -> tensor<1x3x2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x4xf32>, %w: tensor<2x3x3x4xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{expected 'strides' to have 2 entries from 1}}
  %0 = minmax.conv %x, %w, %b {strides = array<i64: 0, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>} : (tensor<1x4x4x4xf32>, tensor<2x3x3x4xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x4xf32>, %w: tensor<2x3x3x4xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{expected 'low' to have 2 entries from 0}}
  %0 = minmax.conv %x, %w, %b {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: -1, 0>, high = array<i64: 0, 0>} : (tensor<1x4x4x4xf32>, tensor<2x3x3x4xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x4xf32>, %w: tensor<2x3x3x3xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{to divide into equal groups}}
  %0 = minmax.conv %x, %w, %b {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>} : (tensor<1x4x4x4xf32>, tensor<2x3x3x3xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x3xf32>, %w: tensor<2x3xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{expected the bias to be 'tensor<2xf32>'}}
  %0 = minmax.linear %x, %w, %b : (tensor<1x3xf32>, tensor<2x3xf32>, tensor<3xf32>) -> tensor<1x2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4xf32>, %w: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{expected the input to be 'tensor<1x3xf32>'}}
  %0 = minmax.linear %x, %w, %b : (tensor<1x4xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x3xf32>, %w: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{expected the result's last axis to have size 2}}
  %0 = minmax.linear %x, %w, %b : (tensor<1x3xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<1x3xf32>
  return
}

// -----

func.func @f(%x: tensor<1x3xf32>, %w: tensor<?x3xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{expected a weight of static, non-empty shape}}
  %0 = minmax.linear %x, %w, %b : (tensor<1x3xf32>, tensor<?x3xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x3xf32>, %w: tensor<2x3xi8>, %b: tensor<2xf32>) {
  // expected-error @below {{but got (f32, i8, f32) -> f32}}
  %0 = minmax.linear %x, %w, %b : (tensor<1x3xf32>, tensor<2x3xi8>, tensor<2xf32>) -> tensor<1x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x!quant.uniform<i8:f32, 1.0>>, %w: tensor<2x2x!quant.uniform<i8:f32:1, {1.0, 2.0}>>, %b: tensor<2x!quant.uniform<i32:f32:0, {1.0, 2.0}>>) {
  // expected-error @below {{expected 2 weight scales, along axis 0}}
  %0 = minmax.linear %x, %w, %b : (tensor<2x!quant.uniform<i8:f32, 1.0>>, tensor<2x2x!quant.uniform<i8:f32:1, {1.0, 2.0}>>, tensor<2x!quant.uniform<i32:f32:0, {1.0, 2.0}>>) -> tensor<2x!quant.uniform<i8:f32, 1.0>>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %w: tensor<4x5xf32>) {
  // expected-error @below {{expected the rhs to be 'tensor<3x5xf32>'}}
  %0 = minmax.matmul %x, %w : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xf32>) {
  // expected-error @below {{expected 'window' to have 2 entries}}
  %0 = minmax.max_pool %x {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>, window = array<i64: 2>} : (tensor<2x2xf32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %w: tensor<3xf32>) {
  // expected-error @below {{expected the operand to be 'tensor<3xf32>'}}
  %0 = minmax.add %x, %w : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<2xi8>, %w: tensor<2xi8>) {
  // expected-error @below {{but got (i8, i8) -> i8}}
  %0 = minmax.add %x, %w : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{expected min <= max}}
  %0 = minmax.clamp %x {min = 1.0 : f32, max = 0.0 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xf32>) {
  // expected-error @below {{expected a permutation of 2 axes}}
  %0 = minmax.transpose %x {permutation = array<i64: 0, 0>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xf32>) {
  // expected-error @below {{expected a permutation of 2 axes}}
  %0 = minmax.transpose %x {permutation = array<i64: -1, 7>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{expected the result to be 'tensor<4xf32>'}}
  %0 = minmax.pad %x {low = array<i64: 1>, high = array<i64: 1>, value = 0.0 : f32} : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x!quant.uniform<i8:f32, 1.0:1000>>) {
  // expected-error @below {{an unsupported quant type}}
  %0 = minmax.requantize %x : (tensor<2x!quant.uniform<i8:f32, 1.0:1000>>) -> tensor<2x!quant.uniform<i8:f32, 1.0>>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{that fits in 8 bits}}
  %0 = minmax.quantize %x {inverse_scale = 1.0 : f32, zero_point = 128 : si32} : (tensor<2xf32>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%x: tensor<2xi8>) {
  // expected-error @below {{with exactly 256 elements}}
  %0 = minmax.table %x {table = array<i8: 1, 2>} : (tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{expected finite min <= max, or neither}}
  %0 = minmax.pin %x {min = 0.0} : tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{expected the body to take one element per input}}
  %0 = minmax.map %x : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: f32, %b: f32):
    minmax.yield %a : f32
  }
  return
}

// -----

func.func @short_rows(%bytes: tensor<2x2xi8>) {
  // expected-error @below {{expected the bytes to be 'tensor<2x3xi8>'}}
  %0 = minmax.unpack %bytes {bits = 4} : (tensor<2x2xi8>) -> tensor<2x5xi8>
  return
}

// -----

func.func @no_parameters(%x: tensor<2x4xf32>) {
  // expected-error @below {{expected a scale, or rising axes of the input}}
  %0 = minmax.round %x {format = i8, axes = array<i64: 2>} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @few_scales(%q: tensor<2x5xi8>, %s: tensor<2x1xf32>, %z: tensor<2x1xi8>) {
  // expected-error @below {{expected the scale to be 'tensor<2x2xf32>'}}
  %0 = minmax.decode %q, %s, %z {group_size = 4}
      : (tensor<2x5xi8>, tensor<2x1xf32>, tensor<2x1xi8>) -> tensor<2x5xf32>
  return
}

// -----

func.func @ragged(%x: tensor<5xi8>, %w: tensor<2x5xi8>, %s: tensor<2x2xf32>, %z: tensor<2x2xi8>,
                  %t: tensor<1xf32>, %u: tensor<1xi32>) {
  // expected-error @below {{where G divides K}}
  %0 = minmax.grouped_linear %x, %w, %s, %z, %t, %u
      : (tensor<5xi8>, tensor<2x5xi8>, tensor<2x2xf32>, tensor<2x2xi8>, tensor<1xf32>, tensor<1xi32>)
      -> tensor<2xf32>
  return
}

// -----

// expected-error @below {{expected 'per_channel' in 'minmax.stats' to hold 'lowest' <= 'highest'}}
func.func @channels(%x: tensor<2xf32> {minmax.stats = {min = 0, max = 1,
    per_channel = {lowest = array<f32: 0.0>, highest = array<f32: 1.0, 1.0>}}}) {
  return
}
