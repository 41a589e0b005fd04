// RUN: minmax-opt %s --minmax-form-kernels --minmax-plan-kernels=isa=avx2 | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: minmax-opt %s --minmax-form-kernels --minmax-plan-kernels=isa=avx512-vnni | FileCheck %s --check-prefixes=CHECK,VNNI
// RUN: minmax-opt %s --minmax-form-kernels --minmax-plan-kernels=isa=neon-i8mm | FileCheck %s --check-prefixes=CHECK,I8MM

// Small weights cannot saturate AVX2's quickest instruction.
// CHECK-LABEL: @small_weights
// AVX2: minmax.kernel as direct {{.*}}microkernel = "vpmaddubsw-x2"
// VNNI: minmax.kernel as direct {{.*}}microkernel = "vpdpbusd", tile = array<i64: {{[0-9]}}, 64>
// I8MM: minmax.kernel as direct {{.*}}microkernel = "smmla"
func.func @small_weights(%x: tensor<96x256xi8>) -> tensor<96x256xi32> {
  %w = arith.constant dense<3> : tensor<256x256xi8>
  %b = arith.constant dense<7> : tensor<256xi32>
  %y = minmax.linear %x, %w, %b : (tensor<96x256xi8>, tensor<256x256xi8>, tensor<256xi32>) -> tensor<96x256xi32>
  return %y : tensor<96x256xi32>
}

// CHECK-LABEL: @large_weights
// AVX2: minmax.kernel as direct {{.*}}microkernel = "vpmaddwd"
func.func @large_weights(%x: tensor<96x256xi8>) -> tensor<96x256xi32> {
  %w = arith.constant dense<127> : tensor<256x256xi8>
  %b = arith.constant dense<7> : tensor<256xi32>
  %y = minmax.linear %x, %w, %b : (tensor<96x256xi8>, tensor<256x256xi8>, tensor<256xi32>) -> tensor<96x256xi32>
  return %y : tensor<96x256xi32>
}

// A matrix instruction would waste half of its work on one row.
// CHECK-LABEL: @one_row
// I8MM: microkernel = "sdot", tile = array<i64: 1,
func.func @one_row(%x: tensor<1x256xi8>) -> tensor<1x256xi32> {
  %w = arith.constant dense<3> : tensor<256x256xi8>
  %b = arith.constant dense<7> : tensor<256xi32>
  %y = minmax.linear %x, %w, %b : (tensor<1x256xi8>, tensor<256x256xi8>, tensor<256xi32>) -> tensor<1x256xi32>
  return %y : tensor<1x256xi32>
}

// CHECK-LABEL: @wide_3x3
// AVX2: minmax.kernel as winograd {{.*}}microkernel = "vpmaddwd", patch = array<i64: 4, 4>
func.func @wide_3x3(%x: tensor<1x16x16x64xi8>) -> tensor<1x16x16x64xi32> {
  %w = arith.constant dense<3> : tensor<64x3x3x64xi8>
  %b = arith.constant dense<7> : tensor<64xi32>
  %y = minmax.conv %x, %w, %b {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>}
      : (tensor<1x16x16x64xi8>, tensor<64x3x3x64xi8>, tensor<64xi32>) -> tensor<1x16x16x64xi32>
  return %y : tensor<1x16x16x64xi32>
}

// CHECK-LABEL: @depthwise
// CHECK: minmax.kernel as depthwise
func.func @depthwise(%x: tensor<1x16x16x32xi8>) -> tensor<1x16x16x32xi32> {
  %w = arith.constant dense<3> : tensor<32x3x3x1xi8>
  %b = arith.constant dense<7> : tensor<32xi32>
  %y = minmax.conv %x, %w, %b {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>}
      : (tensor<1x16x16x32xi8>, tensor<32x3x3x1xi8>, tensor<32xi32>) -> tensor<1x16x16x32xi32>
  return %y : tensor<1x16x16x32xi32>
}

// Only codes that never leave the kernels may be stored unsigned.
// CHECK-LABEL: @layouts
// VNNI: minmax.kernel as transpose {{.*}}unsigned_results = array<i64: 0>
// CHECK-NOT: unsigned_results
!t = tensor<8x8xi8>
func.func @layouts(%x: !t) -> !t {
  %0 = minmax.transpose %x {permutation = array<i64: 1, 0>} : (!t) -> !t
  %1 = minmax.transpose %0 {permutation = array<i64: 1, 0>} : (!t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @no_columns
// CHECK: minmax.kernel as direct
func.func @no_columns(%x: tensor<1x4x2x8xi8>) -> tensor<1x2x0x8xi32> {
  %w = arith.constant dense<3> : tensor<8x3x3x8xi8>
  %b = arith.constant dense<7> : tensor<8xi32>
  %y = minmax.conv %x, %w, %b {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
      : (tensor<1x4x2x8xi8>, tensor<8x3x3x8xi8>, tensor<8xi32>) -> tensor<1x2x0x8xi32>
  return %y : tensor<1x2x0x8xi32>
}
