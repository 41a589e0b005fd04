# RUN: %python-test
"""Softmax, in float by default and in integers on request. A mask sets no scale."""

from pathlib import Path

import numpy as np

from support import composites as c
from support.checks import check_near, count_ops
from support.graph import Graph, Tensor

INTEGER = "strict=true integer-norms=true"


def codes(g: Graph, *shape: int, reach: float = 4) -> Tensor:
    """An input that int8 holds exactly, so that one model serves float and integer forms."""
    values = g.random.integers(-100, 155, shape, endpoint=True) * reach / 128
    return g.input(values, (-100 * reach / 128, 155 * reach / 128))


def check(name: str, g: Graph, tosa: bool = True) -> None:
    check_near(f"{name}-float", g, 0.01)
    check_near(f"{name}-integer", g, 1, INTEGER, tosa)
    assert "math.exp" not in Path(f"{name}-integer.linalg.mlir").read_text()
    assert count_ops(f"{name}-float", "quant", "minmax.softmax") == len(g.results)


g = Graph(seed=1)
g.output("ragged", c.softmax(g, codes(g, 2, 3, 37)))
g.output("two columns", c.softmax(g, codes(g, 5, 2)))
g.output("long", c.named_softmax(g, codes(g, 2, 1031)))
g.output("sharp", c.softmax(g, codes(g, 9, 16, reach=4096)))
g.output("flat", c.named_softmax(g, codes(g, 9, 7, reach=2**-12)))
g.output("inner axis", c.named_softmax(g, codes(g, 2, 5, 9), 1))
g.output("first axis", c.softmax(g, codes(g, 5, 9), 0))
check("plain", g)

g = Graph(seed=2)
for silence in (-1e4, -3.4e38, -np.inf):
    mask = np.array([0, 0, silence])
    for is_constant in (True, False):
        operand = c.constant(g, mask) if is_constant else g.input(mask, (max(silence, -3.4e38), 0))
        scores = g.input([[1, 2, 3], [3, 3, 3], [0, 1, 7]], (0, 255 / 32))
        y = c.softmax(g, c.binary(g, "addf", scores, operand))
        np.testing.assert_allclose(y.unrounded[0], [0.269, 0.731, 0], atol=1e-3)
        g.output(f"mask of {silence}, constant {is_constant}", y)
causal = c.constant(g, np.triu(np.full((9, 9), -np.inf), 1))
g.output("causal", c.named_softmax(g, c.binary(g, "addf", causal, codes(g, 2, 9, 9))))
check("masks", g)

g = Graph(seed=3, dynamic=True, length=13)
g.output("generics", c.softmax(g, codes(g, 2, 13, 13)))
g.output("named", c.named_softmax(g, codes(g, 2, 13)))
check("dynamic", g, tosa=False)
