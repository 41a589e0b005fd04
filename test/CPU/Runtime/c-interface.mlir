// RUN: minmax-opt %s --minmax-to-c-interface=entry=chain --symbol-dce --minmax-plan-memory \
// RUN:   --minmax-return-failures | FileCheck %s --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=linalg.copy --implicit-check-not=cf.assert
// RUN: not minmax-opt %s --minmax-to-c-interface=entry=absent 2>&1 | FileCheck %s --check-prefix=ERROR

// ERROR: expected a function 'absent' of contiguous memrefs

func.func private @step(memref<?xf32>, memref<?xf32>)
func.func private @sum(memref<?xf32>, memref<4xf32>)

// Three temporaries share two slots of 16 bytes, and the result needs no copy.
// CHECK-LABEL: func.func @minmax.run(
// CHECK-SAME: %{{.*}}: !llvm.ptr {llvm.noalias}, %{{.*}}: !llvm.ptr {llvm.noalias}, %{{.*}}: i64,
// CHECK-SAME: %{{.*}}: !llvm.ptr {llvm.noalias}) -> !llvm.ptr attributes {workspace_bytes = 96 : i64}
// CHECK-COUNT-3: llvm.call @minmax.reserve
// CHECK: call @sum
func.func @chain(%in: memref<?xf32>) -> memref<4xf32> {
  %c0 = arith.constant 0 : index
  %size = memref.dim %in, %c0 : memref<?xf32>
  %a = memref.alloc(%size) : memref<?xf32>
  call @step(%in, %a) : (memref<?xf32>, memref<?xf32>) -> ()
  %b = memref.alloc(%size) : memref<?xf32>
  call @step(%a, %b) : (memref<?xf32>, memref<?xf32>) -> ()
  %c = memref.alloc(%size) : memref<?xf32>
  call @step(%b, %c) : (memref<?xf32>, memref<?xf32>) -> ()
  %out = memref.alloc() : memref<4xf32>
  call @sum(%c, %out) : (memref<?xf32>, memref<4xf32>) -> ()
  return %out : memref<4xf32>
}
