# RUN: %python-test
"""Layer and RMS norm, in float by default and in integers on request."""

from pathlib import Path

import numpy as np

from support.checks import check_near, count_ops
from support.composites import norm
from support.graph import Graph


def rows(g: Graph, width: int) -> np.ndarray:
    """Codes: ordinary rows, constant ones, ones that barely vary, and ones that vary most."""
    spike = np.arange(width) == width // 2
    alternating = np.arange(width) % 2
    special = [0 * spike, 0 * spike + 155, 0 * spike - 100, spike, 154 + spike, alternating]
    special += [255 * alternating - 100, 255 * spike - 100, 155 * spike]
    return np.array([*g.random.integers(-100, 155, (4, width)), *special], np.float64)


for centred in (True, False):
    g, name = Graph(seed=1), "layer" if centred else "rms"
    for width, step, epsilon in [
        (37, 2**-5, 1e-5),
        (2, 2**-5, 1e-5),
        (768, 2**-3, 1e-12),
        (64, 2**-16, 1e-5),
        (19, 2**20, 1e-6),
        (4099, 1, 1e-5),
    ]:
        x = g.input(rows(g, width) * step, (-100 * step, 155 * step))
        g.output(f"width {width}, step {step}", norm(g, x, centred, epsilon))
    check_near(f"{name}-float", g, 0.1)
    assert count_ops(f"{name}-float", "quant", "minmax.norm") == len(g.results)
    check_near(f"{name}-integer", g, 1.5, "strict=true integer-norms=true", tosa=True)
    assert "sqrt" not in Path(f"{name}-integer.linalg.mlir").read_text()
