# RUN: %python-test
"""Calibration says when it has too few samples, and which one alone stretches a range."""

import numpy as np

from support import tools
from support.perceptron import Perceptron

random = np.random.default_rng(0)
net = Perceptron.random(random, 64, 64, 64, 10)
x = random.normal(size=(250, 64)).astype(np.float32)


def calibrate(samples: tools.Input, batch: int | str) -> str:
    model = net.write("net.mlir", batch)
    flags = tools.save_inputs(model, [samples])
    return tools.call("minmax", "calibrate", model, *flags, "-o", "out.mlir").stderr


for batch in (1, 8, "batch"):
    assert calibrate(x, batch) == ""
    # The last sample is the one that fills up a short batch.
    for culprit in (77, len(x) - 1):
        faulty = x.copy()
        faulty[culprit] *= 20
        message = calibrate(faulty, batch)
        assert f"sample {culprit} of net.in0.npy alone stretches" in message, message
        assert message.count("warning:") == 1

assert "sample 49 of net.in0/1.npy alone" in calibrate([faulty[:200], faulty[200:]], "batch")
faulty[-1, 0] = np.inf
assert "sample 249 of net.in0.npy alone" in calibrate(faulty, 1)
assert "too few samples (3)" in calibrate(x[:3], "batch")
# Samples of very different sizes need more than a few dozen.
uneven = x[:24] * np.exp(np.linspace(0, 9, 24, dtype=np.float32))[:, None]
assert "too few samples (24) for the ranges to have settled: 4 of 4" in calibrate(uneven, 1)
