!t = tensor<2x2xf32>
func.func @forward(%x: !t {minmax.stats = {min = -2.0, max = 2.0}} loc("x")) -> !t {
  %v = arith.constant dense<[[1.0, 0.25], [0.5, -2.0]]> : !t
  %w = arith.constant dense<[[-1.0, 3.0], [0.5, 0.125]]> : !t
  %zero = arith.constant dense<0.0> : !t
  %a = linalg.matmul {minmax.stats = {min = -4.0, max = 4.0}}
         ins(%x, %v : !t, !t) outs(%zero : !t) -> !t loc("fc1")
  %b = arith.maximumf %a, %zero : !t loc("relu")
  %y = linalg.matmul {minmax.stats = {min = -9.0, max = 9.0}}
         ins(%b, %w : !t, !t) outs(%zero : !t) -> !t loc("fc2")
  return %y : !t
}
