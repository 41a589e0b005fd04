# RUN: %python-test
"""Calibration's peak memory does not grow with the number of samples."""

import os
from pathlib import Path

import numpy as np

from support import tools
from support.graph import Graph
from support.reference import Window

SAMPLE = (1, 4, 96, 96)  # A thousand of them are 147 MB.


def measure_peak(model: Path, count: int) -> int:
    # A sparse file of zeros.
    np.lib.format.open_memmap("x.npy", "w+", np.float32, (count, *SAMPLE[1:]))
    command = ["minmax", "calibrate", str(model), "--input=x.npy", "-o", "out.mlir"]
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
    model = tools.write("net.mlir", g.text())
    few, many = measure_peak(model, 10), measure_peak(model, 1000)
    assert many < 1.1 * few, (dynamic, few, many)
