// A transformer block, in the ops that torch-mlir uses for one.
func.func @forward(%x: tensor<1x6x8xf32>) -> tensor<1x6x8xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %eighth = "tosa.const"() <{values = dense<0.125> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %epsilon = "tosa.const"() <{values = dense<1.0e-5> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %root = "tosa.const"() <{values = dense<0.70710678> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %eighth64 = "tosa.const"() <{values = dense<0.125> : tensor<1x1x1xf64>}> : () -> tensor<1x1x1xf64>
  %gain = "tosa.const"() <{values = dense<[[[1.0, 0.8, 1.2, 0.9, 1.1, 1.0, 0.7, 1.3]]]> : tensor<1x1x8xf32>}> : () -> tensor<1x1x8xf32>
  %wq = "tosa.const"() <{values = dense<[[[0.1, 0.3, 0.1, -0.4, 0.3, 0.1, -0.2, 0.2], [0.1, 0.1, 0.0, 0.2, -0.2, -0.1, -0.2, 0.2], [0.0, -0.1, -0.3, -0.1, 0.0, -0.1, 0.4, 0.3], [-0.9, -0.6, -0.1, -0.1, 0.1, 0.1, 0.7, -0.4], [-0.1, 0.7, 0.2, 0.2, -0.2, -0.5, 0.1, 0.0], [-0.4, -0.2, -0.0, -0.3, -0.0, 0.0, 0.0, -0.2], [0.2, 0.3, 0.1, -0.3, 0.2, -0.2, 0.3, -0.4], [0.3, -0.0, -0.4, -0.1, 0.0, 0.1, -0.3, -0.4]]]> : tensor<1x8x8xf32>}> : () -> tensor<1x8x8xf32>
  %wk = "tosa.const"() <{values = dense<[[[0.1, -0.2, 0.1, 0.3, -0.5, 0.1, 0.4, -0.1], [-0.3, 0.3, 0.1, 0.3, -0.1, -0.5, -0.0, -0.1], [0.3, 0.1, -0.5, -0.4, 0.3, 0.2, -0.2, -0.0], [0.1, 0.2, 0.3, 0.1, -0.0, -0.1, 0.4, -0.8], [-0.0, 0.0, -0.5, 0.1, -0.2, 0.3, -0.0, 0.2], [0.4, 0.1, -0.3, -0.5, 0.6, -0.0, -0.2, 0.0], [-0.1, 0.3, 0.0, 0.0, -0.2, 0.2, -0.3, 0.2], [0.5, -0.5, -0.8, 0.2, 0.8, -0.3, -0.4, 0.2]]]> : tensor<1x8x8xf32>}> : () -> tensor<1x8x8xf32>
  %wv = "tosa.const"() <{values = dense<[[[-0.3, -0.2, -0.1, 0.2, -0.1, 0.1, -0.1, -0.3], [-0.1, -0.3, 0.0, -0.4, -0.4, 0.5, -0.0, -0.0], [0.2, -0.1, -0.1, 0.1, 0.1, -0.4, 0.3, -0.2], [-0.4, -0.3, -0.1, 0.5, -0.4, 0.1, -0.7, -0.0], [0.3, -0.1, -0.2, 0.1, 0.2, 0.2, 0.7, 0.1], [-0.2, -0.0, -0.0, 0.0, -0.0, 0.1, -0.6, 0.3], [-0.2, -0.4, 0.2, 0.4, 0.2, 0.1, -0.3, 1.0], [0.3, -0.4, -0.3, 0.0, -0.5, 0.1, -0.2, 0.4]]]> : tensor<1x8x8xf32>}> : () -> tensor<1x8x8xf32>
  %up = "tosa.const"() <{values = dense<[[[0.3, -0.9, 0.0, -0.5, 0.4, 0.1, 0.2, -0.4], [0.6, 0.7, -0.4, 0.1, -0.2, -0.0, -0.4, 0.6], [-0.3, -0.1, 0.2, -0.2, -0.1, -0.2, -0.0, -0.4], [-0.1, -0.1, -0.1, 0.0, -0.1, 0.3, -0.1, -0.0], [-0.2, -0.2, -0.4, 0.2, -0.4, -0.2, 0.1, 0.1], [-0.1, -0.7, 0.1, 0.1, -0.5, 0.3, -0.2, -0.4], [0.0, -0.1, 0.1, -0.5, 0.6, -0.2, -0.5, 0.2], [-0.1, 0.1, -0.1, -0.0, 0.1, -0.2, 0.2, -0.2]]]> : tensor<1x8x8xf32>}> : () -> tensor<1x8x8xf32>
  %down = "tosa.const"() <{values = dense<[[[-0.3, 0.0, 0.1, -0.1, -0.3, 0.2, -0.6, -0.3], [0.0, -0.5, 0.0, -0.0, 0.3, -0.3, -0.2, 0.1], [-0.8, 1.0, -0.2, -0.2, 0.3, -0.0, -0.6, 0.2], [0.3, -0.1, -0.1, 0.2, -0.3, 0.1, 0.1, -0.2], [-0.5, -0.1, -0.3, 0.3, 0.0, 0.3, 0.0, 0.1], [-0.3, 0.2, 0.6, -0.1, -0.2, -0.1, -0.2, -0.2], [0.0, -0.1, 0.5, 0.0, 0.1, 0.3, -0.1, 0.5], [-0.2, -0.3, -0.1, -0.0, -0.5, -0.0, -0.6, 0.5]]]> : tensor<1x8x8xf32>}> : () -> tensor<1x8x8xf32>

  // Layer norm, with the variance in f64.
  %wide = tosa.cast %x : (tensor<1x6x8xf32>) -> tensor<1x6x8xf64>
  %sum64 = tosa.reduce_sum %wide {axis = 2 : i32} : (tensor<1x6x8xf64>) -> tensor<1x6x1xf64>
  %mean64 = tosa.mul %sum64, %eighth64, %shift : (tensor<1x6x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<1x6x1xf64>
  %d64 = tosa.sub %wide, %mean64 : (tensor<1x6x8xf64>, tensor<1x6x1xf64>) -> tensor<1x6x8xf64>
  %squares = tosa.mul %d64, %d64, %shift : (tensor<1x6x8xf64>, tensor<1x6x8xf64>, tensor<1xi8>) -> tensor<1x6x8xf64>
  %energy = tosa.reduce_sum %squares {axis = 2 : i32} : (tensor<1x6x8xf64>) -> tensor<1x6x1xf64>
  %variance64 = tosa.mul %energy, %eighth64, %shift : (tensor<1x6x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<1x6x1xf64>
  %variance = tosa.cast %variance64 : (tensor<1x6x1xf64>) -> tensor<1x6x1xf32>
  %sum = tosa.reduce_sum %x {axis = 2 : i32} : (tensor<1x6x8xf32>) -> tensor<1x6x1xf32>
  %mean = tosa.mul %sum, %eighth, %shift : (tensor<1x6x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x6x1xf32>
  %floored = tosa.add %variance, %epsilon : (tensor<1x6x1xf32>, tensor<1x1x1xf32>) -> tensor<1x6x1xf32>
  %inverse = tosa.rsqrt %floored : (tensor<1x6x1xf32>) -> tensor<1x6x1xf32>
  %d = tosa.sub %x, %mean : (tensor<1x6x8xf32>, tensor<1x6x1xf32>) -> tensor<1x6x8xf32>
  %unit = tosa.mul %d, %inverse, %shift : (tensor<1x6x8xf32>, tensor<1x6x1xf32>, tensor<1xi8>) -> tensor<1x6x8xf32>
  %normal = tosa.mul %unit, %gain, %shift : (tensor<1x6x8xf32>, tensor<1x1x8xf32>, tensor<1xi8>) -> tensor<1x6x8xf32>

  // Attention.
  %q = tosa.matmul %normal, %wq, %zero, %zero : (tensor<1x6x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
  %k = tosa.matmul %normal, %wk, %zero, %zero : (tensor<1x6x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
  %v = tosa.matmul %normal, %wv, %zero, %zero : (tensor<1x6x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
  %keys = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (tensor<1x6x8xf32>) -> tensor<1x8x6xf32>
  %products = tosa.matmul %q, %keys, %zero, %zero : (tensor<1x6x8xf32>, tensor<1x8x6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x6xf32>
  %scores = tosa.mul %products, %half, %shift : (tensor<1x6x6xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x6x6xf32>
  %most = tosa.reduce_max %scores {axis = 2 : i32} : (tensor<1x6x6xf32>) -> tensor<1x6x1xf32>
  %gaps = tosa.sub %scores, %most : (tensor<1x6x6xf32>, tensor<1x6x1xf32>) -> tensor<1x6x6xf32>
  %weights = tosa.exp %gaps : (tensor<1x6x6xf32>) -> tensor<1x6x6xf32>
  %total = tosa.reduce_sum %weights {axis = 2 : i32} : (tensor<1x6x6xf32>) -> tensor<1x6x1xf32>
  %share = tosa.reciprocal %total : (tensor<1x6x1xf32>) -> tensor<1x6x1xf32>
  %shares = tosa.mul %weights, %share, %shift : (tensor<1x6x6xf32>, tensor<1x6x1xf32>, tensor<1xi8>) -> tensor<1x6x6xf32>
  %mixed = tosa.matmul %shares, %v, %zero, %zero : (tensor<1x6x6xf32>, tensor<1x6x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
  %stream = tosa.add %x, %mixed : (tensor<1x6x8xf32>, tensor<1x6x8xf32>) -> tensor<1x6x8xf32>

  // Two layers around a GELU.
  %hidden = tosa.matmul %stream, %up, %zero, %zero : (tensor<1x6x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
  %scaled = tosa.mul %hidden, %root, %shift : (tensor<1x6x8xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x6x8xf32>
  %erf = tosa.erf %scaled : (tensor<1x6x8xf32>) -> tensor<1x6x8xf32>
  %twice = tosa.add %erf, %one : (tensor<1x6x8xf32>, tensor<1x1x1xf32>) -> tensor<1x6x8xf32>
  %gate = tosa.mul %half, %twice, %shift : (tensor<1x1x1xf32>, tensor<1x6x8xf32>, tensor<1xi8>) -> tensor<1x6x8xf32>
  %gelu = tosa.mul %hidden, %gate, %shift : (tensor<1x6x8xf32>, tensor<1x6x8xf32>, tensor<1xi8>) -> tensor<1x6x8xf32>
  %out = tosa.matmul %gelu, %down, %zero, %zero : (tensor<1x6x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x8xf32>
  %y = tosa.add %stream, %out : (tensor<1x6x8xf32>, tensor<1x6x8xf32>) -> tensor<1x6x8xf32>
  return %y : tensor<1x6x8xf32>
}
