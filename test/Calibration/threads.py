# RUN: %python-test
"""Calibration gives the same file on any number of threads, and says a fault once."""

import numpy as np

from support import composites, tools
from support.graph import Graph

g = Graph(seed=8, stats=False)
x = g.linear(composites.norm(g, g.sample(4, 32)), g.weights(32, 32))
g.output("y", g.linear(composites.gelu(g, x), g.weights(8, 32)))
model = tools.write("m.mlir", g.text())
samples = g.random.normal(size=(4 * 301, 32)).astype(np.float32)
one, *others = (
    tools.calibrate(model, [samples], ["--distributions", *flags]).read_text()
    for flags in (["--threads=1"], ["--threads=7"], [])
)
assert "value_counts" in one and "means" in one and all(text == one for text in others)

narrow = tools.write(
    "narrow.mlir",
    """func.func @forward(%x: tensor<1xi8>) -> tensor<1xf32> {
  %y = arith.sitofp %x : tensor<1xi8> to tensor<1xf32>
  return %y : tensor<1xf32>
}""",
)
inputs = tools.save_inputs(narrow, [np.full(64, 1000)])
message = tools.call("minmax", "calibrate", narrow, *inputs, "--threads=7", status=1).stderr
assert message.count("expected values that fit") == 1, message
