// RUN: minmax-opt %s --convert-cf-to-llvm --minmax-unwind-failures | FileCheck %s

// CHECK-LABEL: llvm.func @layer(
// CHECK-SAME: %{{.*}}: i1, %{{.*}}: i64, %[[STATE:.*]]: !llvm.ptr)
// CHECK: llvm.call @minmax.allocate(%{{.*}}, %[[STATE]])
// CHECK: llvm.call @minmax.deallocate
// CHECK-NOT: @abort
// CHECK: llvm.store
// CHECK-NEXT: llvm.return
llvm.func @layer(%fits: i1, %bytes: i64) {
  %block = llvm.call @malloc(%bytes) : (i64) -> !llvm.ptr
  cf.assert %fits, "it does not fit"
  llvm.call @free(%block) : (!llvm.ptr) -> ()
  llvm.return
}

// CHECK-LABEL: llvm.func @minmax.run
// CHECK: %[[STATE:.*]] = llvm.alloca
// CHECK: llvm.call @layer(%{{.*}}, %{{.*}}, %[[STATE]])
// CHECK: %[[MESSAGE:.*]] = llvm.load
// CHECK: llvm.call @minmax.drain(%[[STATE]])
// CHECK-NEXT: llvm.return %[[MESSAGE]]
llvm.func @minmax.run(%fits: i1, %bytes: i64) -> !llvm.ptr {
  llvm.call @layer(%fits, %bytes) : (i1, i64) -> ()
  %none = llvm.mlir.zero : !llvm.ptr
  llvm.return %none : !llvm.ptr
}

llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
