# RUN: %python-test
"""The error of exp and erf, and their values at the ends."""

import math

import numpy as np

from support import tools


def run(op: str, values: np.ndarray | list[float]) -> np.ndarray:
    tensor = "tensor<?xf32>"
    text = f"func.func @f(%x: {tensor}) -> {tensor} {{\n"
    text += f"  %y = math.{op} %x : {tensor}\n  return %y : {tensor}\n}}\n"
    return tools.run(tools.write(f"{op}.mlir", text), [np.asarray(values, np.float32)])[0]


x = np.linspace(-86.5, 88.7, 200_001).astype(np.float32)
np.testing.assert_allclose(run("exp", x), np.exp(x.astype(np.float64)), rtol=6e-7)
ends = [-np.inf, -3e38, -88, 0, 88.8, 3e38, np.inf, np.nan]
np.testing.assert_array_equal(run("exp", ends), [0, 0, 0, 1, np.inf, np.inf, np.inf, np.nan])

x = np.concatenate([np.linspace(-5, 5, 200_001), np.logspace(-30, 0, 99)]).astype(np.float32)
np.testing.assert_allclose(run("erf", x), [math.erf(v) for v in x], rtol=1.5e-6)
ends = [-np.inf, -4, 0, 4, np.inf, np.nan]
np.testing.assert_array_equal(run("erf", ends), [-1, -1, 0, 1, 1, np.nan])
