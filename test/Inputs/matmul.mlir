func.func @forward(%x: tensor<1x2xf32> {minmax.stats = {min = -1.5, max = 2.0}}) -> tensor<1x2xf32> {
  %w = arith.constant dense<[[1.27, 12.7], [0.5, -5.0]]> : tensor<2x2xf32>
  %zero = arith.constant dense<0.0> : tensor<1x2xf32>
  %y = linalg.matmul {minmax.stats = {min = -30.0, max = 33.0}}
         ins(%x, %w : tensor<1x2xf32>, tensor<2x2xf32>) outs(%zero : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}
