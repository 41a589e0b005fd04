# RUN: %python-test
"""Concat, slice, embedding and nearest resize on codes."""

from pathlib import Path

import numpy as np

from support import movement, paths, tools
from support.checks import check_int8, check_near
from support.graph import Graph
from support.reference import Window

ALL = slice(None)

g = Graph(seed=1)
g.output("slice", movement.extract(g, g.sample(3, 9, 21), slice(1, 3), ALL, slice(2, 19)))
g.output("strided slice", movement.extract(g, g.sample(9, 21), slice(1, 8, 3), slice(0, 21, 2)))
g.output("slice that drops an axis", movement.extract(g, g.sample(3, 9, 21), ALL, 4, ALL))
for factor in (2, 1.5, 0.5):
    g.output(f"resize by {factor}", movement.resize(g, g.sample(2, 5, 4, 6), factor))
features = g.conv(g.sample(2, 3, 5, 4), g.weights(7, 3, 2, 2), Window((2, 2)))
g.output("resize after a convolution", movement.resize(g, features, 2))
g.output("channels of a convolution", movement.extract(g, features, ALL, slice(2, 6), ALL, ALL))
for kind, shape in [(np.int64, (2, 9)), (np.int32, (13,))]:
    indices = g.random.integers(0, 11, shape).astype(kind)
    g.output(f"embedding by {kind.__name__}", movement.embedding(g, g.weights(11, 19), indices))
check_int8("picks", g, tosa=True)

g = Graph(seed=2)
for axis in range(3):
    g.output(f"axis {axis}", movement.concat(g, [g.sample(2, 3, 5) for _ in range(3)], axis))
x = g.sample(2, 3, 5, 4)
branches = [g.clamp(g.conv(x, g.weights(n, 3, 1, 1), Window((1, 1)))) for n in (7, 18)]
g.output("branches", movement.concat(g, [branches[0], x, branches[1], x], 1))
g.output("a branch with another user", branches[0])
check_near("concat", g, 1.5, tosa=True)

g = Graph(seed=3)
boxes, scores = g.input([[0, 510, 200]]), g.input([[0.1, 0.9]])
g.output("unlike ranges", movement.concat(g, [boxes, scores], 1))
(joined,) = paths.run_everywhere(tools.write("unlike.mlir", g.text()), g.inputs, ["y"], tosa=True)
np.testing.assert_allclose(joined, [[0, 510, 200, 0.1, 0.9]], atol=0.004)

g = Graph(seed=4)
g.output("embedding", movement.embedding(g, g.weights(11, 19), np.array([0, 10])))
model = tools.write("bounds.mlir", g.text())
for target in dict(paths.PATHS):
    quantized = tools.quantize(model, target)
    for index in (11, -1, 2**32 + 1):
        inputs = tools.save_inputs(quantized, [np.array([0, index])])
        done = tools.call("minmax", "run", quantized, *inputs, "--output=y.npy", status=1)
        assert "index" in done.stdout + done.stderr and not Path("y.npy").exists(), (target, index)
