# RUN: %python-test
"""Weights give the same integers as `dense` and as `dense_resource`, also behind a transpose."""

import numpy as np

from support import cases, tools
from support.graph import Graph

images = np.random.default_rng(12).normal(size=(1, 3, 11, 9))
dense, resource = (
    tools.write(
        f"{name}.mlir", cases.residual_network(Graph(12, name == "resource"), images).text()
    )
    for name in ("dense", "resource")
)
assert "dense_resource" in resource.read_text() and "dense_resource" not in dense.read_text()
assert tools.quantize(dense, "quant").read_text() == tools.quantize(resource, "quant").read_text()
