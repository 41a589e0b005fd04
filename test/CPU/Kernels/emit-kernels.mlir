// RUN: minmax-opt %s --minmax-emit-kernels | FileCheck %s

// Three bands of four rows, times two panels of 16 columns, are six tasks.
// CHECK-LABEL: @layer
// CHECK-DAG: %[[TASKS:.*]] = arith.constant 6 : i64
// CHECK: call @kernel_0(%{{[^,]*}}, %[[TASKS]],
// CHECK: func.func private @kernel_0(%{{.*}}: i64, %{{.*}}: i64, %{{.*}}: memref<{{[0-9]+}}xi8>, {{.*}}takes_tasks
// CHECK-COUNT-8: llvm.x86.avx512.vpdpbusd.256
// CHECK-NOT: vpdpbusd
func.func @layer(%x: tensor<12x16xi8>) -> tensor<12x32xi32> {
  %w = arith.constant dense<3> : tensor<32x16xi8>
  %b = arith.constant dense<7> : tensor<32xi32>
  %y = minmax.kernel as direct attributes {isa = "avx-vnni", microkernel = "vpdpbusd", tile = array<i64: 4, 16>, band = 4} {
    %0 = minmax.linear %x, %w, %b : (tensor<12x16xi8>, tensor<32x16xi8>, tensor<32xi32>) -> tensor<12x32xi32>
    minmax.return %0 : tensor<12x32xi32>
  } : tensor<12x32xi32>
  return %y : tensor<12x32xi32>
}
