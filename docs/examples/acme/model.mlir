// A gated layer.
func.func @forward(%x: tensor<?x4xf32>) -> tensor<?x3xf32> {
  %up = arith.constant dense<[[0.9, -0.4, 0.2], [0.3, 1.1, -0.7], [-0.6, 0.5, 0.8], [0.1, -0.2, 1.3]]> : tensor<4x3xf32>
  %up_bias = arith.constant dense<[0.8, -0.1, 0.4]> : tensor<3xf32>
  %open = arith.constant dense<[[0.2, 0.7, -0.3], [-0.5, 0.1, 0.6], [0.4, -0.35, 0.15], [0.3, 0.45, -0.1]]> : tensor<4x3xf32>
  %open_bias = arith.constant dense<[0.5, 0.3, 0.6]> : tensor<3xf32>
  %u = acme.dense %x, %up, %up_bias : (tensor<?x4xf32>, tensor<4x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %g = acme.dense %x, %open, %open_bias : (tensor<?x4xf32>, tensor<4x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %y = acme.gate %u, %g : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}
