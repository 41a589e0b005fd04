// RUN: minmax-opt %s --minmax-plan-memory --buffer-deallocation-simplification --canonicalize | FileCheck %s

func.func private @step(memref<256xf32>, memref<256xf32>)

// Three temporaries of 1,024 bytes, of which two are alive at once.
// CHECK-LABEL: @chain
// CHECK: %[[ARENA:.*]] = memref.alloc() {{.*}} : memref<2048xi8>
// CHECK-NOT: memref.alloc
// CHECK-COUNT-4: call @step
// CHECK: dealloc {{.*}}%[[ARENA]]
func.func @chain(%in: memref<256xf32>, %out: memref<256xf32>) {
  %a = memref.alloc() : memref<256xf32>
  call @step(%in, %a) : (memref<256xf32>, memref<256xf32>) -> ()
  %b = memref.alloc() : memref<256xf32>
  call @step(%a, %b) : (memref<256xf32>, memref<256xf32>) -> ()
  %c = memref.alloc() : memref<256xf32>
  call @step(%b, %c) : (memref<256xf32>, memref<256xf32>) -> ()
  call @step(%c, %out) : (memref<256xf32>, memref<256xf32>) -> ()
  return
}

// CHECK-LABEL: @result_outlives_the_call
// CHECK: %[[RESULT:.*]] = memref.alloc() : memref<256xf32>
// CHECK-NOT: dealloc
// CHECK: return %[[RESULT]]
func.func @result_outlives_the_call(%in: memref<256xf32>) -> memref<256xf32> {
  %a = memref.alloc() : memref<256xf32>
  call @step(%in, %a) : (memref<256xf32>, memref<256xf32>) -> ()
  return %a : memref<256xf32>
}
