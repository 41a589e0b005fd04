# RUN: %python-test
"""Pointwise and data-moving ops with no layer to fold into, on every path."""

from support.checks import check_int8
from support.graph import Graph
from support.reference import Window

g = Graph(seed=9)
for shape in [(2, 19, 3, 5), (3, 41)]:
    for op in ["addf", "subf", "mulf"]:
        g.output(f"{op} {shape}", g.binary(op, g.sample(*shape), g.sample(*shape)))
    g.output(f"bias {shape}", g.bias(g.sample(*shape), g.weights(shape[1]), 1))
    g.output(f"batch norm {shape}", g.batch_norm(g.sample(*shape), 1))

wide = g.input(g.random.uniform(-900, 300, (5, 13)))
g.output("add of unlike ranges", g.binary("addf", wide, g.sample(5, 13)))
g.output("pad", g.pad(g.sample(2, 3, 5), [1, 0, 2], [0, 3, 1]))
g.output("pad with a value", g.pad(g.sample(3, 5), [1, 2], [0, 1], fill=0.7))
g.output("transpose", g.transpose(g.sample(2, 3, 5, 7), [2, 0, 3, 1]))
g.output("expand", g.reshape(g.sample(6, 5), (2, 3, 5), [[0, 1], [2]]))

# The flatten must see channels first, though the convolution ran channels-last.
features = g.conv(g.sample(2, 3, 5, 4), g.weights(7, 3, 2, 2), Window((2, 2)))
g.output("flatten", g.reshape(features, (2, 84), [[0], [1, 2, 3]]))
check_int8("pointwise", g)
