# UNSUPPORTED: sanitized
# RUN: %python-test
"""The peak memory of calibrating and of comparing does not grow with the number of samples."""

import os
from pathlib import Path

import numpy as np

from support import tools
from support.graph import Graph
from support.reference import Window

SAMPLE = (1, 4, 96, 96)  # A thousand of them are 147 MB.


def measure_peak(count: int, *words: str) -> int:
    # A sparse file of zeros, but for its very end.
    np.lib.format.open_memmap("x.npy", "w+", np.float32, (count, *SAMPLE[1:]))[-1] = 1
    command = ["minmax", *words, "--input=x.npy"]
    # Each thread has its own tensors, and a few samples would leave some of many idle.
    command.append("--threads=2")
    _, status, usage = os.wait4(os.posix_spawnp("minmax", command, os.environ), 0)
    Path("x.npy").unlink()
    assert status == 0
    return usage.ru_maxrss


for dynamic in (False, True):
    g = Graph(stats=False, dynamic=dynamic)
    x = g.clamp(g.conv(g.sample(*SAMPLE), g.weights(4, 4, 1, 1), Window((1, 1))))
    g.output("y", g.max_pool(x, Window((2, 2))))
    tools.write("net.mlir", g.text())
    for words in (["calibrate", "net.mlir", "-o", "out.mlir"], ["compare", "out.mlir"]):
        few, many = measure_peak(20, *words), measure_peak(1000, *words)
        assert many < 1.1 * few, (dynamic, words, few, many)
