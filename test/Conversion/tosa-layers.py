# RUN: %python-test
"""Random layers are valid TOSA, with the bits of the linalg target."""

from pathlib import Path

import numpy as np

from support import cases, tools, tosa
from support.graph import Graph


def check(name: str, graph: Graph) -> None:
    model = tools.write(f"{name}.mlir", graph.text())
    tosa.check_against_linalg(model, graph.inputs, len(graph.results))


check("plain", cases.convolutions(Graph(seed=1, resources=True), 6))
check("grouped", cases.grouped_convolutions(Graph(seed=2), 4))
check("depthwise", cases.depthwise_convolutions(Graph(seed=3), 4))
check("linear", cases.linears(Graph(seed=4), 4))
check("matmul", cases.matmuls(Graph(seed=5), 4))
check("pool", cases.pools(Graph(seed=6), 9))

images = np.random.default_rng(0).normal(size=(3, 3, 11, 9))
check("dynamic", cases.residual_network(Graph(dynamic=True), images))
assert "@forward(%arg0: tensor<?x3x11x9xf32>)" in Path("dynamic.tosa.mlir").read_text()
