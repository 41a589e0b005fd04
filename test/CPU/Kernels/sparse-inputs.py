# REQUIRES: avx512-vnni
# RUN: %python-test
"""Skipping the zeros that a ReLU leaves changes no sum, however many there are."""

from pathlib import Path

import numpy as np

from support import tools
from support.integers import Module
from support.reference import Window

m = Module(seed=1)
windows = [
    Window((3, 3), low=(1, 1), high=(1, 1)),
    Window((3, 2), (2, 2), (1, 2), (1, 0), (0, 1)),
    Window((1, 1)),
]
# Each image is a task of its own, so one call takes both products.
density = np.array([0, 0.02, 0.15, 1]).reshape(-1, 1, 1, 1)
for window, channels in zip(windows, (256, 256, 512), strict=True):
    for shares in [density] if window.size != (1, 1) else [density[2], density[3]]:
        codes = m.codes(4, 4, 6, channels)
        codes[m.random.random(codes.shape) >= shares] = -128
        # A pixel whose every step is listed.
        codes[1, 2, 3] = 127
        w = m.codes(256, *window.size, channels)
        sums = m.conv(m.copy(m.input(codes, [0])), w, m.codes(256) * 99.0, window, -128)
        m.output(str(window), sums)
m.check("sparse", [(), ("--threads=2",)])
assert tools.plan_kernels(Path("sparse.mlir"), "host").count(" sparse, ") >= len(windows)
