// RUN: minmax-opt %s --minmax-schedule-kernels | FileCheck %s --check-prefixes=CHECK,ONE --implicit-check-not=GOMP
// RUN: minmax-opt %s --minmax-reserve-scratch=threads=4 --minmax-schedule-kernels=threads=4 | FileCheck %s --check-prefixes=CHECK,FOUR

// CHECK: func.func private @kernel(%{{.*}}: i64, %{{.*}}: i64, %{{.*}}: !llvm.ptr, %[[WORDS:.*]]: !llvm.ptr)
// CHECK: llvm.getelementptr %[[WORDS]][0]
func.func private @kernel(%begin: i64, %end: i64, %scratch: memref<128xi8>, %data: memref<8xf32>) attributes {kernel, takes_tasks} {
  %address = memref.extract_aligned_pointer_as_index %data : memref<8xf32> -> index
  return
}

// CHECK-LABEL: @caller
// CHECK: %[[TASKS:.*]] = arith.constant 6 : i64
// ONE: memref.alloc() : memref<128xi8>
// FOUR: memref.alloc() : memref<512xi8>
// CHECK: llvm.store
// ONE: %[[RESERVED:.*]] = arith.constant 1 : i64
// FOUR: %[[RESERVED:.*]] = arith.constant 4 : i64
// CHECK: llvm.call @minmax.team.run(%{{[^,]*}}, %[[TASKS]], %{{[^,]*}}, %{{[^,]*}}, %[[RESERVED]],
func.func @caller(%data: memref<8xf32>) {
  %first = arith.constant 0 : i64
  %tasks = arith.constant 6 : i64
  %scratch = memref.alloc() : memref<128xi8>
  call @kernel(%first, %tasks, %scratch, %data) : (i64, i64, memref<128xi8>, memref<8xf32>) -> ()
  return
}

// ONE: @minmax.team.threads(1 : i64)
// FOUR: @minmax.team.threads(4 : i64)
// FOUR: llvm.func @GOMP_parallel
