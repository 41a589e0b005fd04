# RUN: %python-test
"""Samples without any variety are an error, but a constant mask beside real data is not."""

import numpy as np

from support import tools

model = tools.write(
    "masked.mlir",
    """!t = tensor<2x4xf32>
func.func @f(%x: !t loc("x"), %mask: !t loc("mask")) -> !t {
  %y = arith.mulf %x, %mask : !t
  return %y : !t
}""",
)
ones = np.ones((32, 4), np.float32)
for x, mask in [(0 * ones, ones), (0.5 * ones, ones), (0 * ones[:2], 0 * ones[:2])]:
    tools.expect_error(
        r"masked.mlir:2:1: error: the samples are constant.*argument 0 'x'",
        *["minmax", "calibrate", model, *tools.save_inputs(model, [x, mask]), "-o"],
    )

x = np.random.default_rng(0).uniform(-1, 1, ones.shape).astype(np.float32)
assert tools.call("minmax", "calibrate", model, *tools.save_inputs(model, [x, ones])).stderr == ""
copies = tools.save_inputs(model, [np.tile(x[0], (32, 1)), ones])
assert "all 32 samples are the same" in tools.call("minmax", "calibrate", model, *copies).stderr
# An example that is worked by hand still does.
assert (1, 1) in tools.read_stats(tools.calibrate(model, [ones[:2], ones[:2]]))
# The variety may come as late as it likes.
x = ones.copy()
x[-1, -1] = 3
assert (1, 3) in tools.read_stats(tools.calibrate(model, [x, ones]))
