# RUN: %python-test
"""A transformer block that was calibrated at one batch size and length runs at any other."""

import numpy as np

from support import composites as c
from support import movement, paths, tools
from support.checks import sqnr
from support.graph import Graph


def block(tokens: np.ndarray) -> Graph:
    g = Graph(seed=1, stats=False, dynamic=True, length=tokens.shape[1])
    x = movement.embedding(g, 8 * g.weights(11, 20), tokens)
    normal = c.norm(g, x)
    query, key, value = (g.linear(normal, g.weights(12, 20)) for _ in range(3))
    shares = c.softmax(g, g.matmul(query, g.transpose(key, [0, 2, 1])))
    y = g.linear(c.gelu(g, g.matmul(shares, value)), g.weights(20, 12))
    g.output("sum", c.binary(g, "addf", x, y))
    return g


random = np.random.default_rng(0)
g = block(random.integers(0, 11, (16, 9)))
model = tools.calibrate(tools.write("block.mlir", g.text()), g.inputs)

for options, shape in [("", (3, 29)), ("integer-norms=true", (17, 5))]:
    g = block(random.integers(0, 11, shape))
    (y,) = paths.run_everywhere(model, g.inputs, ["sum"], f"strict=true {options}")
    (expected,) = g.results.values()
    assert sqnr(y, expected.real) > 28, (options, sqnr(y, expected.real))
    quantized = tools.quantize(model, "quant", options)
    assert "tensor<?x?xi64>" in tools.read_signature(quantized)
    np.testing.assert_array_equal(tools.run(quantized, [g.inputs[0][1:2]])[0], y[1:2])
