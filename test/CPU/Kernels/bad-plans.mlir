// RUN: minmax-opt %s --minmax-emit-kernels --split-input-file --verify-diagnostics

func.func @layer(%x: tensor<12x16xi8>) -> tensor<12x32xi32> {
  %w = arith.constant dense<3> : tensor<32x16xi8>
  %b = arith.constant dense<7> : tensor<32xi32>
  // expected-error @below {{expected a plan; run minmax-plan-kernels first}}
  %y = minmax.kernel {
    %0 = minmax.linear %x, %w, %b : (tensor<12x16xi8>, tensor<32x16xi8>, tensor<32xi32>) -> tensor<12x32xi32>
    minmax.return %0 : tensor<12x32xi32>
  } : tensor<12x32xi32>
  return %y : tensor<12x32xi32>
}

// -----

func.func @layer(%x: tensor<12x16xi8>) -> tensor<12x32xi32> {
  %w = arith.constant dense<3> : tensor<32x16xi8>
  %b = arith.constant dense<7> : tensor<32xi32>
  // expected-error @below {{expected an algorithm that suits the ops, such as direct}}
  %y = minmax.kernel as winograd attributes {isa = "avx-vnni", microkernel = "vpdpbusd", tile = array<i64: 4, 16>, band = 4} {
    %0 = minmax.linear %x, %w, %b : (tensor<12x16xi8>, tensor<32x16xi8>, tensor<32xi32>) -> tensor<12x32xi32>
    minmax.return %0 : tensor<12x32xi32>
  } : tensor<12x32xi32>
  return %y : tensor<12x32xi32>
}

// -----

func.func @layer(%x: tensor<12x16xi8>) -> tensor<12x32xi32> {
  %w = arith.constant dense<3> : tensor<32x16xi8>
  %b = arith.constant dense<7> : tensor<32xi32>
  // expected-error @below {{expected a microkernel that suits the ops, such as vpdpbusd}}
  %y = minmax.kernel as direct attributes {isa = "avx-vnni", microkernel = "fma", tile = array<i64: 4, 16>, band = 4} {
    %0 = minmax.linear %x, %w, %b : (tensor<12x16xi8>, tensor<32x16xi8>, tensor<32xi32>) -> tensor<12x32xi32>
    minmax.return %0 : tensor<12x32xi32>
  } : tensor<12x32xi32>
  return %y : tensor<12x32xi32>
}

// -----

func.func @layer(%x: tensor<12x16xi8>) -> tensor<12x32xi32> {
  %w = arith.constant dense<3> : tensor<32x16xi8>
  %b = arith.constant dense<7> : tensor<32xi32>
  // expected-error @below {{expected a tile of}}
  %y = minmax.kernel as direct attributes {isa = "avx-vnni", microkernel = "vpdpbusd", tile = array<i64: 4, 12>, band = 4} {
    %0 = minmax.linear %x, %w, %b : (tensor<12x16xi8>, tensor<32x16xi8>, tensor<32xi32>) -> tensor<12x32xi32>
    minmax.return %0 : tensor<12x32xi32>
  } : tensor<12x32xi32>
  return %y : tensor<12x32xi32>
}

// -----

func.func @layer(%x: tensor<12x16xi8>) -> tensor<12x32xi32> {
  %w = arith.constant dense<3> : tensor<32x16xi8>
  %b = arith.constant dense<7> : tensor<32xi32>
  // expected-error @below {{expected a band of at least one tile}}
  %y = minmax.kernel as direct attributes {isa = "avx-vnni", microkernel = "vpdpbusd", tile = array<i64: 4, 16>, band = 3} {
    %0 = minmax.linear %x, %w, %b : (tensor<12x16xi8>, tensor<32x16xi8>, tensor<32xi32>) -> tensor<12x32xi32>
    minmax.return %0 : tensor<12x32xi32>
  } : tensor<12x32xi32>
  return %y : tensor<12x32xi32>
}

// -----

func.func @layer(%x: tensor<12x16xi8>) -> tensor<12x32xi32> {
  %w = arith.constant dense<3> : tensor<32x16xi8>
  %b = arith.constant dense<7> : tensor<32xi32>
  // expected-error @below {{expected no 'sparse'}}
  %y = minmax.kernel as direct attributes {isa = "avx-vnni", microkernel = "vpdpbusd", tile = array<i64: 4, 16>, band = 4, sparse} {
    %0 = minmax.linear %x, %w, %b : (tensor<12x16xi8>, tensor<32x16xi8>, tensor<32xi32>) -> tensor<12x32xi32>
    minmax.return %0 : tensor<12x32xi32>
  } : tensor<12x32xi32>
  return %y : tensor<12x32xi32>
}

// -----

func.func @layer(%x: tensor<12x16xi8>) -> tensor<12x32xi32> {
  %w = arith.constant dense<3> : tensor<32x16xi8>
  %b = arith.constant dense<7> : tensor<32xi32>
  // expected-error @below {{expected 'unsigned_results' to be i8 tensors}}
  %y = minmax.kernel as direct attributes {isa = "avx-vnni", microkernel = "vpdpbusd", tile = array<i64: 4, 16>, band = 4, unsigned_results = array<i64: 0>} {
    %0 = minmax.linear %x, %w, %b : (tensor<12x16xi8>, tensor<32x16xi8>, tensor<32xi32>) -> tensor<12x32xi32>
    minmax.return %0 : tensor<12x32xi32>
  } : tensor<12x32xi32>
  return %y : tensor<12x32xi32>
}
