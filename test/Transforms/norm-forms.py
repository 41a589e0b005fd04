# RUN: %python-test
"""Norms are recognized along any axis and in Flax's spelling, and look-alikes are not."""

from collections.abc import Callable

from support import paths, tools
from support.checks import check_near, count_ops, sqnr
from support.composites import binary, constant, mean, norm, unary
from support.graph import Graph, Tensor


def flax_norm(g: Graph, x: Tensor, floor: float | None = 0, other: Tensor | None = None) -> Tensor:
    """The variance is E[x^2] - E[x]^2, or with `other` in the second term."""
    *rows, width = x.real.shape

    def keep_axis(row_values: Tensor) -> Tensor:
        groups = [[axis] for axis in range(len(rows))]
        groups[-1].append(len(rows))
        return g.reshape(row_values, (*rows, 1), groups)

    centre = mean(g, x, [len(rows)], keep=False)
    second = mean(g, other, [len(rows)], keep=False) if other else centre
    squares = mean(g, binary(g, "mulf", x, x), [len(rows)], keep=False)
    variance = binary(g, "subf", squares, binary(g, "mulf", second, second))
    if floor is not None:
        variance = g.clamp(variance, floor, select=False)
    factor = unary(g, "math.rsqrt", binary(g, "addf", keep_axis(variance), 1e-6))
    factor = binary(g, "mulf", factor, constant(g, g.random.normal(1, 0.6, width)))
    y = binary(g, "mulf", binary(g, "subf", x, keep_axis(centre)), factor)
    return binary(g, "addf", y, constant(g, g.random.normal(0, 0.3, width)))


def on_grid(g: Graph, *shape: int) -> Tensor:
    return g.input(g.random.integers(-100, 155, shape) / 32, (-100 / 32, 155 / 32))


FORMS: dict[str, Callable[[Graph], Tensor]] = {
    "channels first": lambda g: norm(g, on_grid(g, 2, 24, 3, 5), axis=1),
    "RMS, first axis": lambda g: norm(g, on_grid(g, 19, 19), centred=False, axis=0),
    "Flax": lambda g: flax_norm(g, on_grid(g, 2, 5, 24)),
    "Flax, no floor": lambda g: flax_norm(g, on_grid(g, 24, 24), floor=None),
}
g = Graph(seed=1)
for name, build in FORMS.items():
    g.output(name, build(g))
check_near("float", g, 0.1)
assert count_ops("float", "quant", "minmax.norm") == len(FORMS)
assert count_ops("float", "quant", "minmax.affine") == 0
check_near("integer", g, 1.5, "strict=true integer-norms=true", tosa=True)

g = Graph(seed=2)
g.output("a higher floor", flax_norm(g, on_grid(g, 5, 24), floor=6))
g.output("another mean", flax_norm(g, on_grid(g, 5, 24), other=on_grid(g, 5, 24)))
results = paths.run_everywhere(tools.write("unlike.mlir", g.text()), g.inputs, list(g.results))
assert count_ops("unlike", "quant", "minmax.norm") == 0
for (label, expected), actual in zip(g.results.items(), results, strict=True):
    assert sqnr(actual, expected.real) > 35, label
