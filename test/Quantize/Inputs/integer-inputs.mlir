func.func @forward(%pixels: tensor<2x2xi8>, %counts: tensor<2x2xi32>)
    -> (tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x2xi32>) {
  %zero = arith.constant dense<0.0> : tensor<2x1xf32>
  %w = arith.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %middle = arith.constant dense<128.0> : tensor<2x2xf32>
  %unsigned = arith.uitofp %pixels : tensor<2x2xi8> to tensor<2x2xf32>
  %centred = arith.subf %unsigned, %middle : tensor<2x2xf32>
  %0 = linalg.matmul ins(%centred, %w : tensor<2x2xf32>, tensor<2x1xf32>)
      outs(%zero : tensor<2x1xf32>) -> tensor<2x1xf32>
  %signed = arith.sitofp %counts : tensor<2x2xi32> to tensor<2x2xf32>
  %1 = linalg.matmul ins(%signed, %w : tensor<2x2xf32>, tensor<2x1xf32>)
      outs(%zero : tensor<2x1xf32>) -> tensor<2x1xf32>
  %2 = linalg.matmul ins(%counts, %counts : tensor<2x2xi32>, tensor<2x2xi32>)
      outs(%counts : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %0, %1, %2 : tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x2xi32>
}
