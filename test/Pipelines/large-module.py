# REQUIRES: large
# RUN: %python-test
"""A module of 2.5 GB gives the right first and last values. It needs 8 GB of memory."""

from pathlib import Path

import numpy as np

from support import tools
from support.checks import sqnr
from support.function import Function

DEPTH, BLOCK, BLOCKS = 4096, 256, 300
random = np.random.default_rng(1)
x = random.uniform(-1, 2, (2, DEPTH)).astype(np.float32)
# The ends differ from all between them, so an offset that wraps shows.
first, middle, last = random.normal(size=(3, BLOCK, DEPTH)).astype("<f4")
blocks = [first, *[middle] * (BLOCKS - 2), last]

f, width = Function(), BLOCK * BLOCKS
weight = f.op((width, DEPTH), "arith.constant dense_resource<weight> :")
ins = [f.argument(x.shape, None), f.transpose(weight, [1, 0])]
model = Path("model.mlir")
digits = {id(block): block.tobytes().hex() for block in (first, middle, last)}
with model.open("w") as file:
    file.write(f.text([f.named("matmul", ins, f.fill((len(x), width), 0), None)]))
    file.write('{-# dialect_resources: {builtin: {weight: "0x04000000')
    file.writelines(digits[id(block)] for block in blocks)
    file.write('"}} #-}\n')
assert model.stat().st_size > 2.5e9

calibrated, quantized = Path("calibrated.mlirbc"), Path("int8.mlirbc")
try:
    tools.call("minmax", "calibrate", model, *tools.save_inputs(model, [x]), "-o", calibrated)
    flags = ["--quantize-minmax=target=quant strict=true", "--emit-bytecode"]
    tools.call("minmax-opt", calibrated, *flags, "-o", quantized)
    (y,) = tools.run(quantized, [x])
finally:
    for path in (model, calibrated, quantized):
        path.unlink(missing_ok=True)

for index, (block, actual) in enumerate(zip(blocks, np.split(y, BLOCKS, axis=1), strict=True)):
    assert sqnr(actual, x @ block.T) > 30, index
