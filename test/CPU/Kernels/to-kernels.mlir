// RUN: minmax-opt %s --minmax-to-kernels=isa=avx2 | FileCheck %s --check-prefixes=CHECK,AVX2 --implicit-check-not=minmax.linear
// RUN: minmax-opt %s --minmax-to-kernels=isa=generic | FileCheck %s --implicit-check-not=minmax.linear --implicit-check-not=x86
// RUN: not minmax-opt %s --minmax-to-kernels=isa=mmx 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// The layer and its rescale become one call. With AVX2 the rescale is one FMA.
// CHECK-DAG: call @{{.*}}memref<256x256xi8>
// AVX2-DAG: math.fma {{.*}} : vector<
// AVX2-DAG: llvm.x86.avx2.pmadd
// UNKNOWN: error: unknown instruction set 'mmx'; expected {{.*}}avx2
func.func @layer(%x: tensor<256x256xi8>) -> tensor<256x256xi8> {
  %w = arith.constant dense<101> : tensor<256x256xi8>
  %b = arith.constant dense<7> : tensor<256xi32>
  %m = arith.constant dense<1073741952> : tensor<1x1xi32>
  %shift = arith.constant dense<44> : tensor<1x1xi8>
  %0 = minmax.linear %x, %w, %b : (tensor<256x256xi8>, tensor<256x256xi8>, tensor<256xi32>) -> tensor<256x256xi32>
  %1 = minmax.rescale %0, %m, %shift {min = -128 : si32, max = 127 : si32} : (tensor<256x256xi32>, tensor<1x1xi32>, tensor<1x1xi8>) -> tensor<256x256xi8>
  return %1 : tensor<256x256xi8>
}
