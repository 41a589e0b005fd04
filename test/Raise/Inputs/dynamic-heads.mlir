// Attention scores as torch-mlir spells them for a dynamic batch: the heads come from a
// tensor.reshape, and the matmul's operand may broadcast to the batch size of TARGET.
#all = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
func.func @forward(%x: tensor<?x24xf32>, %y: tensor<?x8x5xf32>) -> tensor<?x3x5xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %three = arith.constant 3 : i64
  %eight = arith.constant 8 : i64
  %nothing = arith.constant 0.0 : f32
  %x_rows = tensor.dim %x, %c0 : tensor<?x24xf32>
  %y_rows = tensor.dim %y, %c0 : tensor<?x8x5xf32>
  %asked = arith.index_cast %x_rows : index to i64
  %infer = arith.cmpi slt, %asked, %zero : i64
  %rows = arith.select %infer, %one, %asked : i64
  %shape = tensor.from_elements %rows, %three, %eight : tensor<3xi64>
  %heads = tensor.reshape %x(%shape) : (tensor<?x24xf32>, tensor<3xi64>) -> tensor<?x3x8xf32>
  %own = arith.index_cast %rows : i64 to index
  %merged = affine.apply affine_map<()[s0] -> (s0 * 4)>()[%TARGET_rows]
  %batch = arith.divsi %merged, %c4 : index
  %empty = tensor.empty(%batch) : tensor<?x3x8xf32>
  %spread = linalg.generic {indexing_maps = [#all],
                            iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%empty : tensor<?x3x8xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = linalg.index 2 : index
    %single = arith.cmpi eq, %own, %c1 : index
    %row = arith.select %single, %c0, %i : index
    %element = tensor.extract %heads[%row, %j, %k] : tensor<?x3x8xf32>
    linalg.yield %element : f32
  } -> tensor<?x3x8xf32>
  %blank = tensor.empty(%batch) : tensor<?x3x5xf32>
  %zeros = linalg.fill ins(%nothing : f32) outs(%blank : tensor<?x3x5xf32>) -> tensor<?x3x5xf32>
  %scores = linalg.batch_matmul ins(%spread, %y : tensor<?x3x8xf32>, tensor<?x8x5xf32>)
      outs(%zeros : tensor<?x3x5xf32>) -> tensor<?x3x5xf32>
  return %scores : tensor<?x3x5xf32>
}
