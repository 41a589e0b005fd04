# RUN: %python-test %S/Inputs/calls.mlir
"""A small private function has a range per call. A public one stays, and can be run by itself."""

import sys
from pathlib import Path

import numpy as np

from support import paths, tools
from support.checks import sqnr

LARGE = np.array([[90, -20, 5], [10, 70, -40], [-30, 8, 60]])
SMALL = np.array([[0.01, 0, 0], [0, 0.02, 0], [0.01, 0, -0.01]])
SQUARE = np.array([[1, 0.5, 0], [0, -1, 0.25], [0.5, 0, 1]])
FORWARD = ["--function=forward"]

x = np.random.default_rng(0).uniform(-1, 2, (4, 3))
first = np.maximum(x @ LARGE, 0)
second = np.maximum(first @ SMALL, 0)
inner = np.tanh(second) - x
expected = [first, second, (inner @ SQUARE) ** 2]

model = tools.calibrate(Path(sys.argv[1]), [x], FORWARD)
results = paths.run_everywhere(model, [x], ["first", "second", "square"], flags=FORWARD)
ratios = [sqnr(*pair) for pair in zip(results, expected, strict=True)]
assert min(ratios) > 30, ratios
(alone,) = tools.run(tools.quantize(model, "cpu"), [inner], flags=["--function=square"])
assert sqnr(alone, expected[2]) > 30
