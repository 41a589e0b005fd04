// RUN: minmax-opt %s --minmax-approximate-math | FileCheck %s --implicit-check-not=math.exp --implicit-check-not=math.tanh --implicit-check-not=math.erf

// CHECK: arith.mulf {{.*}} : vector<8xf32>
// CHECK: math.sin
func.func @functions(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.exp %x : vector<8xf32>
  %1 = math.tanh %0 : vector<8xf32>
  %2 = math.erf %1 : vector<8xf32>
  %3 = math.sin %2 : vector<8xf32>
  return %3 : vector<8xf32>
}
