// RUN: minmax-opt %s --minmax-assign-types | FileCheck %s --implicit-check-not=minmax.pin

// The bias depends on the input's scale, so each user gets its own.
// CHECK-LABEL: @one_constant_several_users
// CHECK-DAG: dense<1000> : tensor<1xi32>
// CHECK-DAG: dense<100000> : tensor<1xi32>
// CHECK-DAG: %[[FLOAT:.*]] = arith.constant dense<1.270000e+00> : tensor<1x1xf32>
// CHECK: return {{.*}}, %[[FLOAT]] :
func.func @one_constant_several_users(%x: tensor<1xf32>, %y: tensor<1xf32>) -> (tensor<1xf32>, tensor<1xf32>, tensor<1x1xf32>) {
  %w = arith.constant dense<1.27> : tensor<1x1xf32>
  %b = arith.constant dense<1.0> : tensor<1xf32>
  %0 = minmax.pin %x {min = 0.0, max = 25.5} : tensor<1xf32>
  %1 = minmax.linear %0, %w, %b : (tensor<1xf32>, tensor<1x1xf32>, tensor<1xf32>) -> tensor<1xf32>
  %2 = minmax.pin %1 {min = 0.0, max = 34.0} : tensor<1xf32>
  %3 = minmax.pin %y {min = 0.0, max = 0.255} : tensor<1xf32>
  %4 = minmax.linear %3, %w, %b : (tensor<1xf32>, tensor<1x1xf32>, tensor<1xf32>) -> tensor<1xf32>
  %5 = minmax.pin %4 {min = 0.0, max = 2.0} : tensor<1xf32>
  return %2, %5, %w : tensor<1xf32>, tensor<1xf32>, tensor<1x1xf32>
}

// CHECK-LABEL: @padding_widens_the_shared_range
// CHECK: quant.qcast %arg0 {{.*}}<i8:f32, 1.000000e+00:-73>
// CHECK-NEXT: minmax.pad {{.*}} -> tensor<3x!quant.uniform<i8:f32, 1.000000e+00:-73>>
func.func @padding_widens_the_shared_range(%x: tensor<2xf32>) -> tensor<3xf32> {
  %0 = minmax.pin %x {min = 0.0, max = 200.0} : tensor<2xf32>
  %1 = minmax.pad %0 {low = array<i64: 1>, high = array<i64: 0>, value = -55.0 : f32} : (tensor<2xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// The sum is only seen through the ReLU, so it spends no codes on negatives.
// CHECK-LABEL: @relu_narrows_its_producer
// CHECK: minmax.add {{.*}} -> tensor<2x!quant.uniform<i8:f32, 2.000000e+00:-128>>
// CHECK-NEXT: minmax.clamp
func.func @relu_narrows_its_producer(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = minmax.pin %x {min = -255.0, max = 255.0} : tensor<2xf32>
  %1 = minmax.add %0, %0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %2 = minmax.clamp %1 {min = 0.0 : f32, max = 0x7F800000 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  %3 = minmax.pin %2 {min = 0.0, max = 510.0} : tensor<2xf32>
  return %3 : tensor<2xf32>
}
