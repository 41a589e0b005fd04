# RUN: %python-test
"""A foreign op with a weight and a bias computes what NumPy does, under each kind of scheme."""

from pathlib import Path

import numpy as np

from support import tools

random = np.random.default_rng(0)
x = random.uniform(-1, 3, (64, 16)).astype(np.float32)
weight = np.float32(random.normal(size=(5, 16)) * [[1], [0.1], [2], [0.5], [1]])
bias = np.float32(random.normal(size=5))
exact = x @ weight.T + bias
model = tools.write(
    "layer.mlir",
    f"""func.func @forward(%x: tensor<64x16xf32> {{minmax.stats = {{min = -1.0, max = 3.0}}}})
    -> tensor<64x5xf32> {{
  %w = arith.constant dense<"0x{weight.tobytes().hex()}"> : tensor<5x16xf32>
  %b = arith.constant dense<"0x{bias.tobytes().hex()}"> : tensor<5xf32>
  %y = "foreign.op"(%x, %w, %b) {{kind = "linear", minmax.stats = {{min = -40.0, max = 62.0}}}}
      : (tensor<64x16xf32>, tensor<5x16xf32>, tensor<5xf32>) -> tensor<64x5xf32>
  return %y : tensor<64x5xf32>
}}""",
)
STEP = 102 / 255
assert np.abs(exact).max() < 40


def quantize(options: str, status: int = 0) -> str:
    flag = f"--quantize-minmax={options}"
    return tools.call("minmax-test-opt", model, flag, "-o", "out.mlir", status=status).stderr


def run() -> np.ndarray:
    return tools.run(Path("out.mlir"), [x])[0]


def round_to(values: np.ndarray, step: float | np.ndarray) -> np.ndarray:
    return np.rint(values / step) * step


rows = np.abs(weight).max(axis=1, keepdims=True)
for options, weight_step in {
    "target=linalg": rows / 127,
    "target=cpu": rows / 127,
    "target=tosa": rows / 127,
    "activation-type=u8": rows / 127,
    "weight-granularity=tensor": rows.max() / 127,
    "weight-type=i4": rows / 7,
}.items():
    assert not quantize(f"strict {options}")
    ideal = (round_to(x, 4 / 255) @ round_to(weight, weight_step).T + bias) / STEP
    steps = run() / STEP
    np.testing.assert_allclose(steps, np.rint(steps), atol=1e-3, err_msg=options)
    np.testing.assert_allclose(steps, ideal, atol=0.51, err_msg=options)

# Where its form does not apply, it is expanded in float.
for options in ["dynamic", "activation-type=none", "activation-type=i16 target=cpu"]:
    assert "warning: this op stays in float: its integer form needs static" in quantize(options)
    np.testing.assert_allclose(run(), exact, atol=1e-4, err_msg=options)

# Its form declines zero points in the weight.
message = quantize("weight-symmetric=false", status=1)
assert "layer.mlir:5:8: error: 'foreign.op' op has no integer form" in message, message
