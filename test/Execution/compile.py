# RUN: %python-test
"""A C program gets the JIT's bits from a compiled model, on several threads, with no malloc."""

import re
from pathlib import Path

import numpy as np

from support import c, cases, tools
from support.graph import Graph

CALLER = Path(__file__).parent / "Inputs" / "caller.c"


def count_allocations(model: Path, samples: np.ndarray, output: str, *flags: str) -> int:
    samples.tofile("input.bin")
    tools.run(model, [samples])[0].tofile("expected.bin")
    return int(c.run_program(CALLER, c.compile_model(model, output, *flags)).split()[0])


images = np.random.default_rng(3).uniform(-1, 2, (8, 3, 11, 9)).astype(np.float32)
net = tools.write("net.mlir", cases.residual_network(Graph(seed=3), images[:2]).text())
quantized = tools.quantize(net, "quant")
assert count_allocations(quantized, images, "model.o", "--isa=generic") == 0
assert count_allocations(quantized, images, "model.so") == 0

# It needs and offers nothing else, and cannot write its weights.
needed = re.findall(r"NEEDED.*\[(\w+)", tools.call("llvm-readelf", "-d", "model.so").stdout)
assert set(needed) <= {"libc", "libm"}, needed
offered = tools.call("llvm-nm", "-jDU", "model.so").stdout.split()
assert offered == ["model_release", "model_run", "model_set_threads", "model_workspace_bytes"], (
    offered
)
weights = re.search(r"(\w+) r minmax.weights", tools.call("llvm-nm", "model.so").stdout)
assert int(weights[1], 16) % 64 == 0

# These two do allocate, which shows that the count works.
assert count_allocations(tools.quantize(net, "cpu"), images, "model.so") > 0
assert "allocates and frees" in Path("model.h").read_text()
count_allocations(quantized, images, "model.so", "--threads=2")

# Buffers in calls, branches and loops are planned too. The loop swaps what it carries.
flow = tools.write(
    "flow.mlir",
    """
!t = tensor<1x40xf32>
func.func private @mix(%x: !t, %y: !t) -> !t {
  %sum = arith.addf %x, %y : !t
  %z = arith.mulf %sum, %y : !t
  return %z : !t
}
func.func @forward(%x: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %start = arith.negf %x : !t
  %pair:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %x, %b = %start) -> (!t, !t) {
    %odd = arith.index_cast %i : index to i1
    %next = scf.if %odd -> !t {
      %mixed = func.call @mix(%a, %b) : (!t, !t) -> !t
      scf.yield %mixed : !t
    } else {
      %less = arith.subf %a, %b : !t
      scf.yield %less : !t
    }
    scf.yield %next, %a : !t, !t
  }
  %y = func.call @mix(%pair#0, %pair#1) : (!t, !t) -> !t
  return %y : !t
}
""",
)
x = np.random.default_rng(4).uniform(-1, 1, (4, 40)).astype(np.float32)
a, b = x, -x
for i in range(5):
    a, b = (a + b) * b if i % 2 else a - b, a
np.testing.assert_array_equal(tools.run(flow, [x])[0], (a + b) * b)
assert count_allocations(flow, x, "model.so") == 0
