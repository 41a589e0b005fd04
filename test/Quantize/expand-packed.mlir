// RUN: minmax-opt %s --minmax-expand-packed | FileCheck %s --implicit-check-not=minmax.unpack --implicit-check-not=minmax.decode

// CHECK: arith.shli
// CHECK: arith.shrsi
// CHECK: arith.subi
// CHECK: arith.sitofp
// CHECK: minmax.mul
func.func @nibbles(%bytes: tensor<3x4xi8>, %scale: tensor<3x1xf32>, %zero: tensor<3x1xi8>) -> tensor<3x8xf32> {
  %codes = minmax.unpack %bytes {bits = 4} : (tensor<3x4xi8>) -> tensor<3x8xi8>
  %y = minmax.decode %codes, %scale, %zero {group_size = 8} : (tensor<3x8xi8>, tensor<3x1xf32>, tensor<3x1xi8>) -> tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}
