# RUN: %python-test
"""With `quantized-io` a model takes and gives codes, and its signature says what they mean."""

import re

import numpy as np

from support import cases, composites, paths, tools
from support.graph import Graph

OPTIONS = "strict=true integer-norms=true"

g = Graph(seed=1)
cases.residual_network(g, g.random.uniform(-1.5, 2, (2, 3, 11, 9)))
x = g.sample(5, 19)
g.output("softmax", composites.softmax(g, g.linear(composites.norm(g, x), g.weights(7, 19))))
g.output("table", composites.gelu(g, x))
g.output("transpose", g.transpose(g.sample(3, 4), [1, 0]))
model = tools.write("model.mlir", g.text())
reals = tools.run(tools.quantize(model, "cpu", OPTIONS), g.inputs, len(g.results))


def read_grids(target: str) -> list[tuple[np.float32, int]]:
    """Of the arguments, then of the results."""
    signature = tools.read_signature(tools.quantize(model, target, f"{OPTIONS} quantized-io=true"))
    if target == "quant":
        found = re.findall(r"x!quant.uniform<i8:f32, ([^:>]+):?([^>]*)>", signature)
    else:
        assert "xf32>" not in signature and "xi8>" in signature, signature
        found = re.findall(r"io.scale = (\S+) : f32, io.zero_point = (\S+) : i32", signature)
    assert len(found) == len(g.inputs) + len(g.results), signature
    return [(np.float32(scale), int(zero_point or 0)) for scale, zero_point in found]


grids = read_grids("linalg")
codes = [
    np.clip(np.rint(values * (1 / scale)) + zero_point, -128, 127).astype(np.int8)
    for values, (scale, zero_point) in zip(g.inputs, grids, strict=False)
]
results = paths.run_everywhere(model, codes, list(g.results), f"{OPTIONS} quantized-io=true", True)
for actual, real, (scale, zero_point) in zip(results, reals, grids[len(codes) :], strict=True):
    assert actual.dtype == np.int8
    np.testing.assert_array_equal((actual.astype(np.float32) - zero_point) * scale, real)
for target in ("quant", "tosa", "cpu"):
    assert read_grids(target) == grids, target
