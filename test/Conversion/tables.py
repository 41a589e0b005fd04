# RUN: %python-test
"""A chain of ops on one tensor becomes one table, which is right for each of the 256 codes."""

import numpy as np

from support import composites
from support.checks import check_int8, count_ops
from support.graph import Graph

g = Graph()
for activation in composites.ACTIVATIONS:
    for low, high in [(-5, 7), (-30, 2)]:
        x = g.input(np.linspace(low, high, 259).reshape(7, 37))
        g.output(f"{activation.__name__} on [{low}, {high}]", activation(g, x))
check_int8("tables", g, tosa=True)
assert count_ops("tables", "tosa", "tosa.table") == len(g.results)
assert count_ops("tables", "tosa", "tosa.rescale") == 0
