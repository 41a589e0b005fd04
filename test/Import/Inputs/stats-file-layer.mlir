// y = x + [0, 100]. As in a real export, every op of the layer has its name.
func.func @forward(%x: tensor<1x2xf32> loc("in put:0")) -> tensor<1x2xf32> {
  %zero = arith.constant 0.0 : f32 loc("层/fc")
  %padded = tensor.pad %x low[0, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1x2xf32> to tensor<1x3xf32> loc("层/fc")
  %w = arith.constant dense<[[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]> : tensor<3x2xf32> loc("weight")
  %empty = tensor.empty() : tensor<1x2xf32> loc("层/fc")
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x2xf32>) -> tensor<1x2xf32> loc("层/fc")
  %product = linalg.matmul ins(%padded, %w : tensor<1x3xf32>, tensor<3x2xf32>)
      outs(%init : tensor<1x2xf32>) -> tensor<1x2xf32> loc("层/fc")
  %bias = arith.constant dense<[[0.0, 100.0]]> : tensor<1x2xf32> loc("层/fc")
  %y = linalg.add ins(%product, %bias : tensor<1x2xf32>, tensor<1x2xf32>)
      outs(%empty : tensor<1x2xf32>) -> tensor<1x2xf32>
      loc(callsite(fused["model.py":3:1, "层/fc"] at "model.py":9:1))
  %late = arith.constant dense<1.0> : tensor<2xf32> loc("层/fc")
  return %y : tensor<1x2xf32>
}
