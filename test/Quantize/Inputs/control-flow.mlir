!t = tensor<2x2xf32>

func.func @forward(%x: !t, %flag: tensor<1xi32>) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant dense<0.0> : !t
  %double = arith.constant dense<[[2.0, 0.0], [0.0, 2.0]]> : !t
  %mix = arith.constant dense<[[0.1, 0.2], [0.3, 0.4]]> : !t
  %doubled = scf.for %i = %c0 to %c3 step %c1 iter_args(%carried = %x) -> !t {
    %next = linalg.matmul ins(%carried, %double : !t, !t) outs(%zero : !t) -> !t
    scf.yield %next : !t
  }
  %number = tensor.extract %flag[%c0] : tensor<1xi32>
  %condition = arith.trunci %number : i32 to i1
  %chosen = scf.if %condition -> !t {
    %rare = linalg.matmul ins(%x, %mix : !t, !t) outs(%zero : !t) -> !t
    scf.yield %rare : !t
  } else {
    %usual = linalg.matmul ins(%doubled, %mix : !t, !t) outs(%zero : !t) -> !t
    scf.yield %usual : !t
  }
  return %doubled, %chosen : !t, !t
}
