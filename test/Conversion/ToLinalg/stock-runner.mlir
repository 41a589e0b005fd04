// After quantizing, only upstream tools touch the module.

// RUN: minmax-opt %s --quantize-minmax=strict=true \
// RUN:   | mlir-opt --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops \
// RUN:       --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-math-to-llvm \
// RUN:       --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-runner --entry-point-result=void --shared-libs=%runner-utils | FileCheck %s

func.func @layer(%x: tensor<2x2xf32> {minmax.stats = {min = -1.5, max = 2.0}}) -> tensor<2x2xf32> {
  %w = arith.constant dense<[[1.27, 12.7], [0.5, -5.0]]> : tensor<2x2xf32>
  %zero = arith.constant dense<0.0> : tensor<2x2xf32>
  %y = linalg.matmul {minmax.stats = {min = -30.0, max = 33.75}}
         ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zero : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// The outputs are multiples of 0.25. In float they would be
// [[0.77, 17.7], [2.79, 22.9]]; the 9 saturates at 2.
// CHECK:      [0.75, 17.75]
// CHECK-NEXT: [2.75, 23]
func.func @main() {
  %x = arith.constant dense<[[1.0, -1.0], [9.0, 0.5]]> : tensor<2x2xf32>
  %y = call @layer(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %any = tensor.cast %y : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func private @printMemrefF32(tensor<*xf32>)
