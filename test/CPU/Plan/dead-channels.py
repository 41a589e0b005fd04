# RUN: %python-test
"""A bias beyond what f32 holds exactly keeps the quick rescale, and each code's exact edge."""

import numpy as np

from support import paths, tools
from support.integers import Module

m = Module(seed=1)
channels = 40
factors = 2.0 ** m.random.uniform(-26, -17, channels)
steps = m.random.integers(-15, 15, channels) * 2 + 0.5
# The sums run through 65,536 adjacent values, among which one code ends and the next begins.
w = np.tile(np.array([1, *[64] * 4], np.int8), (channels, 1))
high, low = (v.ravel() for v in np.mgrid[-128:128, -128:128].astype(np.int8))
x = m.input(np.stack([low, *[high] * 4], axis=1))
y = m.rescale(m.linear(x, w, np.clip(steps / factors, -2e9, 2e9).round(), 0), factors, -3)
assert np.count_nonzero(np.ptp(y.values, axis=0)) > 0.9 * channels
m.output("codes", y)
m.check("dead", paths.find_instruction_sets())

kernels = tools.call("minmax-opt", "dead.mlir", "--minmax-to-kernels=isa=avx2").stdout
assert "math.fma" in kernels and "arith.shrsi" not in kernels
