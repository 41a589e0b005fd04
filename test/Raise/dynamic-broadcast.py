# RUN: %python-test
"""A broadcast to a tensor's own dynamic size is dropped. One that may do something stays."""

from pathlib import Path

import numpy as np

from support import paths, tools
from support.checks import count_ops, sqnr

text = (Path(__file__).parent / "Inputs" / "dynamic-heads.mlir").read_text()
random = np.random.default_rng(1)
y = random.normal(size=(6, 8, 5)).astype(np.float32)

for target, rows, kept in [("x", 6, 0), ("y", 1, 1)]:
    x = random.normal(size=(rows, 24)).astype(np.float32)
    # A list is a folder of whole calls, whose arguments may differ in rows.
    inputs = [[x], [y]]
    model = tools.calibrate(tools.write(f"{target}.mlir", text.replace("TARGET", target)), inputs)
    (scores,) = paths.run_everywhere(model, inputs, ["scores"])
    assert sqnr(scores, x.reshape(rows, 3, 8) @ y) > 35, target
    assert count_ops(model.stem, "quant", "linalg.generic") == kept, target
    assert count_ops(model.stem, "quant", "tensor.reshape") == 0, target
