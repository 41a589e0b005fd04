# RUN: %python-test
"""`compare` and `tune` stop if their float model is not what plain loops compute."""

import numpy as np

from support import tools
from support.perceptron import Perceptron

# Raising folds the two shifts into the bias, where they cancel. As written, the first rounds
# the product to whole numbers. So the two paths differ, as they would after a wrong rewrite.
TEXT = """
!x = tensor<2x2xf32>
func.func @forward(%x: !x) -> !x {
  %w = arith.constant dense<[[1.0, 0.5], [-0.5, 1.0]]> : !x
  %zero = arith.constant dense<0.0> : !x
  %shift = arith.constant dense<SHIFT> : !x
  %product = linalg.matmul ins(%x, %w : !x, !x) outs(%zero : !x) -> !x
  %raised = linalg.add ins(%product, %shift : !x, !x) outs(%zero : !x) -> !x
  %y = linalg.sub ins(%raised, %shift : !x, !x) outs(%zero : !x) -> !x
  return %y : !x
}
"""
random = np.random.default_rng(0)
x = random.normal(size=(32, 2)).astype(np.float32)
# The check passes over a batch that tells nothing.
x[0] = np.nan
sound = tools.calibrate(tools.write("sound.mlir", TEXT.replace("SHIFT", "1.0")), [x])
unsound = tools.calibrate(tools.write("unsound.mlir", TEXT.replace("SHIFT", "1.0e7")), [x])
inputs = tools.save_inputs(sound, [x])

PATTERN = r"error: the float model is no sound reference.*result 0 has .* with plain loops"
for command, flag in [(["compare"], "--json"), (["tune", "--min-sqnr=-300"], "-o")]:
    tools.call("minmax", *command, sound, *inputs, flag, "out.json")
    tools.expect_error(PATTERN, "minmax", *command, unsound, *inputs, flag)
    for tolerance in ["1", "inf"]:
        tools.call("minmax", *command, unsound, *inputs, f"--float-tolerance={tolerance}")

# The kernels round otherwise, but within the tolerance.
x = random.normal(size=(16, 64)).astype(np.float32)
model = tools.calibrate(Perceptron.random(random, 64, 64, 4).write("net.mlir", "batch"), [x])
compare = ["minmax", "compare", model, *tools.save_inputs(model, [x]), "--batch-size=8"]
assert tools.call(*compare).stderr == ""
tools.expect_error("expected a --float-tolerance", *compare, "--float-tolerance=-1", "--json")

# Summed in bf16, these terms would stop counting at 256.
half = tools.write(
    "half.mlir",
    """!x = tensor<1x2048xbf16>
!y = tensor<1x2xbf16>
func.func @forward(%x: !x) -> !y {
  %w = arith.constant dense<1.0> : tensor<2048x2xbf16>
  %zero = arith.constant dense<0.0> : !y
  %y = linalg.matmul ins(%x, %w : !x, tensor<2048x2xbf16>) outs(%zero : !y) -> !y
  return %y : !y
}""",
)
x = random.uniform(size=(8, 2048)).astype(np.float32)
model = tools.calibrate(half, [x])
assert tools.call("minmax", "compare", model, *tools.save_inputs(model, [x])).stderr == ""
