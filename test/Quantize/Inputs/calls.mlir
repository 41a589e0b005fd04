!t = tensor<4x3xf32>
!w = tensor<3x3xf32>

func.func private @relu(%x: !t) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %y = arith.maximumf %x, %zero : !t
  return %y : !t
}

// Each call passes another constant.
func.func private @dense(%x: !t, %w: !w) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %y = linalg.matmul ins(%x, %w : !t, !w) outs(%zero : !t) -> !t
  return %y : !t
}

func.func @square(%x: !t) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %w = arith.constant dense<[[1.0, 0.5, 0.0], [0.0, -1.0, 0.25], [0.5, 0.0, 1.0]]> : !w
  %y = linalg.matmul ins(%x, %w : !t, !w) outs(%zero : !t) -> !t
  %z = arith.mulf %y, %y : !t
  return %z : !t
}

func.func @forward(%x: !t) -> (!t, !t, !t) {
  %large = arith.constant dense<[[90.0, -20.0, 5.0], [10.0, 70.0, -40.0], [-30.0, 8.0, 60.0]]> : !w
  %small = arith.constant dense<[[0.01, 0.0, 0.0], [0.0, 0.02, 0.0], [0.01, 0.0, -0.01]]> : !w
  %0 = call @dense(%x, %large) : (!t, !w) -> !t
  %1 = call @relu(%0) : (!t) -> !t
  %2 = call @dense(%1, %small) : (!t, !w) -> !t
  %3 = call @relu(%2) : (!t) -> !t
  %4 = math.tanh %3 : !t
  %5 = arith.subf %4, %x : !t
  %6 = call @square(%5) : (!t) -> !t
  return %1, %3, %6 : !t, !t, !t
}
