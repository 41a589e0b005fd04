// RUN: minmax-opt %s --minmax-mark-entries | FileCheck %s

// CHECK: @entry{{.*}}llvm.emit_c_interface{{.*}}tensor_signature = (tensor<?x2xf32>) -> tensor<?x2xf32>
func.func @entry(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  return %x : tensor<?x2xf32>
}

// CHECK: @internal() {
func.func private @internal() {
  return
}
