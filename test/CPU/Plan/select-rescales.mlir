// RUN: minmax-opt %s --minmax-select-rescales=isa=avx2 | FileCheck %s --check-prefix=FMA
// RUN: minmax-opt %s --minmax-select-rescales=isa=generic | FileCheck %s --check-prefix=EXACT

// FMA: minmax.fma_rescale
// EXACT: minmax.rescale
func.func @layer(%x: tensor<256x256xi8>) -> tensor<256x256xi8> {
  %w = arith.constant dense<101> : tensor<256x256xi8>
  %b = arith.constant dense<7> : tensor<256xi32>
  %m = arith.constant dense<1073741952> : tensor<1x1xi32>
  %shift = arith.constant dense<44> : tensor<1x1xi8>
  %0 = minmax.linear %x, %w, %b : (tensor<256x256xi8>, tensor<256x256xi8>, tensor<256xi32>) -> tensor<256x256xi32>
  %1 = minmax.rescale %0, %m, %shift {min = -128 : si32, max = 127 : si32} : (tensor<256x256xi32>, tensor<1x1xi32>, tensor<1x1xi8>) -> tensor<256x256xi8>
  return %1 : tensor<256x256xi8>
}
