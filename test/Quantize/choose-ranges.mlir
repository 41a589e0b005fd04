// RUN: minmax-opt %s --minmax-choose-ranges | FileCheck %s --check-prefix=MINMAX
// RUN: minmax-opt %s --minmax-choose-schemes='settings={range-method=percentile percentile=99}' --minmax-choose-ranges | FileCheck %s

// One value in a thousand lies near 4, and the rest just below it.
// MINMAX: minmax.pin {{.*}}max = 4.0
// CHECK: module attributes {minmax.scheme = #minmax.scheme<"range-method=percentile percentile=99">}
// CHECK: minmax.pin {{.*}}max = 3.9
!t = tensor<8xf32>
func.func @outlier(%raw: !t) -> !t {
  %x = minmax.pin %raw {min = 0.0, max = 4.0, value_counts = {
      exponent = 2, zeros = 0, negative = array<i64>, positive = array<i64: 1, 0, 0, 0, 0, 0, 0, 999>}} : !t
  %y = minmax.add %x, %x : (!t, !t) -> !t
  return %y : !t
}
