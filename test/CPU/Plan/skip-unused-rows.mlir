// RUN: minmax-opt %s --minmax-skip-unused-rows | FileCheck %s

// CHECK: %[[TOKEN:.*]] = tensor.extract_slice %arg0[0, 5, 0] [1, 1, 4]
// CHECK: minmax.linear %[[TOKEN]], {{.*}} -> tensor<1x1x8xf32>
func.func @one_token(%x: tensor<1x128x4xf32>) -> tensor<1x1x8xf32> {
  %w = arith.constant dense<0.5> : tensor<8x4xf32>
  %b = arith.constant dense<1.0> : tensor<8xf32>
  %0 = minmax.linear %x, %w, %b : (tensor<1x128x4xf32>, tensor<8x4xf32>, tensor<8xf32>) -> tensor<1x128x8xf32>
  %1 = tensor.extract_slice %0[0, 5, 0] [1, 1, 8] [1, 1, 1] : tensor<1x128x8xf32> to tensor<1x1x8xf32>
  return %1 : tensor<1x1x8xf32>
}
