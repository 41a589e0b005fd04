// RUN: minmax-opt %s --minmax-copy-views | FileCheck %s

// CHECK-LABEL: func @gaps
// CHECK: %[[COPY:.*]] = memref.alloc(%{{.*}}) : memref<2x?xf32>
// CHECK: memref.copy %{{.*}}, %[[COPY]]
// CHECK: return %[[COPY]]
func.func @gaps(%x: memref<2x?xf32, strided<[7, 1]>>) -> memref<2x?xf32> {
  %y = memref.cast %x : memref<2x?xf32, strided<[7, 1]>> to memref<2x?xf32>
  return %y : memref<2x?xf32>
}

// CHECK-LABEL: func @whole_rows
// CHECK-NOT: memref.copy
func.func @whole_rows(%x: memref<?x7xf32, strided<[7, 1]>>) -> memref<?x7xf32> {
  %y = memref.cast %x : memref<?x7xf32, strided<[7, 1]>> to memref<?x7xf32>
  return %y : memref<?x7xf32>
}

// CHECK-LABEL: func @shared
// CHECK: %[[FIRST:.*]] = memref.alloc() : memref<2x4xf32>
// CHECK: %[[SECOND:.*]] = memref.alloc() : memref<8xf32>
// CHECK: return %[[FIRST]], %[[SECOND]]
func.func @shared() -> (memref<2x4xf32>, memref<8xf32>) {
  %y = memref.alloc() : memref<2x4xf32>
  %flat = memref.collapse_shape %y [[0, 1]] : memref<2x4xf32> into memref<8xf32>
  return %y, %flat : memref<2x4xf32>, memref<8xf32>
}
