# RUN: %python-test
"""The kernel for narrow weights gives the portable path's bits on every instruction set."""

import numpy as np

from support import paths, tools
from support.schemes import draw_grouped_layers

model, inputs = draw_grouped_layers(seed=1)
expected = tools.run(model, inputs, len(inputs), ["--portable"])
for flags in [*paths.find_instruction_sets(), ("--threads=3",)]:
    for index, actual in enumerate(tools.run(model, inputs, len(inputs), flags)):
        np.testing.assert_array_equal(actual, expected[index], f"{flags}, layer {index}")
assert tools.plan_kernels(model, "host").count("minmax.kernel as grouped ") > len(inputs) // 2
