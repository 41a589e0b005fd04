# RUN: %python-test
"""Add, sub and mul with broadcasting, and means, in integers."""

from support import composites as c
from support.checks import check_int8
from support.graph import Graph

g = Graph(seed=1)
for op in ["addf", "subf", "mulf"]:
    for lhs, rhs in [
        ((2, 19, 3, 5), (2, 19, 1, 1)),
        ((19,), (2, 3, 19)),
        ((7, 1), (1, 9)),
        ((3, 17), (1, 1)),
    ]:
        x, y = (g.input(g.random.uniform(-1, 3, shape), (-1.1, 3.2)) for shape in (lhs, rhs))
        g.output(f"{op} {lhs} {rhs}", c.binary(g, op, x, y))
    g.output(
        f"{op} from a constant", c.binary(g, op, c.constant(g, g.weights(5, 1)), g.sample(5, 23))
    )
x = g.sample(4, 21)
g.output("doubled", c.binary(g, "addf", x, x))
check_int8("broadcasts", g, tosa=True)

g = Graph(seed=2)
for axes in [(2, 3), (1, 2), (3,), (0,), (1, 3), (0, 1, 2, 3)]:
    for keep in (False, True):
        g.output(f"mean over {axes}, {keep}", c.mean(g, g.sample(3, 7, 5, 11), axes, keep))
check_int8("means", g, tosa=True)
