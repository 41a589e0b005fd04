// RUN: minmax-opt %s --minmax-global-constants | FileCheck %s --implicit-check-not=arith.constant

// CHECK-DAG: memref.global "private" constant {{.*}} : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]>
// CHECK-DAG: memref.get_global
func.func @weights() -> tensor<2xf32> {
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  return %w : tensor<2xf32>
}
