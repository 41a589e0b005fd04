# RUN: %python-test
"""`minmax calibrate` records the ranges that NumPy finds, however the samples arrive."""

import itertools

import numpy as np

from support import cases, tools
from support.graph import Graph

images = np.random.default_rng(13).normal(size=(11, 3, 11, 9)).astype(np.float32)


def network(stats: bool, dynamic: bool, batch: int) -> str:
    return cases.residual_network(Graph(13, stats=stats, dynamic=dynamic), images[:batch]).text()


# The graph writes NumPy's ranges as stats. Those of ops that fold away are not measured.
printed = tools.call("minmax-opt", tools.write("numpy.mlir", network(True, False, 11))).stdout
expected = np.array(tools.read_stats(tools.write("numpy.mlir", printed)))

# Eleven samples leave a last batch of 3, whose filling must add nothing to a range.
for dynamic, samples in [(False, images), (True, images[::-1]), (False, [images[6:], images[:6]])]:
    calibrated = tools.calibrate(tools.write("net.mlir", network(False, dynamic, 4)), [samples])
    measured = np.array(tools.read_stats(calibrated))
    np.testing.assert_allclose(measured[[0, -1]], expected[[0, -1]], rtol=1e-5)
    for range_ in measured:
        assert np.isclose(range_, expected, rtol=1e-5).all(axis=1).any(), (range_, expected)
    # Strict mode fails if a layer lacks stats.
    tools.quantize(calibrated, "quant")

g = Graph(stats=False)
g.output("relu", g.clamp(g.input([[0, 0]])))
relu = tools.write("relu.mlir", g.text())
for order in itertools.permutations([[-4, 1], [0, 9], [1, 2]]):
    assert tools.read_stats(tools.calibrate(relu, [np.float32(order)])) == [(-4, 9), (0, 9)]

# Calibrating again replaces the stats.
again = tools.calibrate(tools.calibrate(relu, [np.float32([[-4, 9]])]), [np.float32([[1, 2]])])
assert tools.read_stats(again) == [(1, 2), (1, 2)]
