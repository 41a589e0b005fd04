# RUN: %python-test
"""Sizes stay dynamic, and with a scale per token a row's result does not depend on its batch."""

import numpy as np

from support import composites, movement, paths, tools
from support.checks import sqnr
from support.graph import Graph

g = Graph(seed=1, stats=False, dynamic=True, length=7)
x = movement.embedding(g, g.weights(11, 40), g.random.integers(0, 11, (3, 7)))
x = composites.norm(g, x)
queries, keys = g.linear(x, g.weights(24, 40)), g.linear(x, g.weights(24, 40))
scores = composites.softmax(g, g.matmul(queries, g.transpose(keys, [0, 2, 1])))
y = g.linear(g.matmul(scores, x), g.weights(5, 40))
g.output("y", y)
model = tools.write("m.mlir", g.text())

for options, least in [
    ("activation-granularity=token", 30),
    ("activation-granularity=group weight-granularity=group group-size=16 weight-type=i4", 12),
]:
    flags = f"strict=true dynamic=true {options}"
    (whole,) = paths.run_everywhere(model, g.inputs, ["y"], flags)
    assert sqnr(whole, y.real) > least, options
    (one,) = tools.run(tools.quantize(model, "quant", flags), [g.inputs[0][1:2]])
    np.testing.assert_array_equal(one, whole[1:2])
    paths.run_everywhere(model, [g.random.integers(0, 11, (2, 33))], ["y"], flags)
