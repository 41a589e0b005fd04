# RUN: %python-test
"""NaNs and infinities in calibration samples."""

import itertools

import numpy as np

from support import tools

model = tools.write_negation("1")
for order in itertools.permutations([np.nan, -1, 4]):
    inputs = tools.save_inputs(model, [np.float32(order)])
    done = tools.call("minmax", "calibrate", model, *inputs)
    assert tools.read_stats(tools.write("out.mlir", done.stdout)) == [(-1, 4), (-4, 1)]
    assert "negate.mlir:1:19: warning: argument 0 holds NaN" in done.stderr, done.stderr
    assert done.stderr.count("NaN") == 1, done.stderr

inputs = tools.save_inputs(model, [np.float32([np.nan, np.nan])])
pattern = "negate.mlir:1:19: error: argument 0 is NaN in every sample"
tools.expect_error(pattern, "minmax", "calibrate", model, *inputs, "-o")

# Infinity is recorded as the greatest f32, so that a mask keeps its other end.
most = float(np.finfo(np.float32).max)
stats = tools.read_stats(tools.calibrate(model, [np.float32([1, np.inf])]))
assert stats == [(1, most), (-most, -1)], stats
