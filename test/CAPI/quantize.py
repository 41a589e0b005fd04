# RUN: %python-test
"""A C program meets each failure, then makes a model that computes the right values."""

from pathlib import Path

import numpy as np

from support import tools

# The stats are wrong, and must outlast only the calibrations that fail.
model = tools.write(
    "model.mlir",
    """func.func @forward(%x: tensor<1x2xf32> {minmax.stats = {min = 0.0, max = 0.1}})
    -> tensor<1x2xf32> {
  %w = arith.constant dense<[[1.27, 12.7], [0.5, -5.0]]> : tensor<2x2xf32>
  %zero = arith.constant dense<0.0> : tensor<1x2xf32>
  %y = linalg.matmul ins(%x, %w : tensor<1x2xf32>, tensor<2x2xf32>)
      outs(%zero : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}""",
)
x = np.random.default_rng(0).uniform(-1.5, 2, (200, 2)).astype(np.float32)
np.save("x.npy", x)
text = tools.call("minmax-test-c", model, "x.npy").stdout
assert "minmax.linear" in text and "!quant.uniform<i8" in text, text
assert "int8_run" in Path("int8.h").read_text() and Path("int8.o").exists()

expected = x @ np.array([[1.27, 12.7], [0.5, -5.0]])
(actual,) = tools.run(tools.write("int8.mlir", text), [x])
np.testing.assert_allclose(actual, expected, atol=np.ptp(expected) / 255 * 1.1)
