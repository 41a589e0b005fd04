# RUN: %python-test
"""With integer signatures, a CNN and a transformer block need no float op."""

import re
from pathlib import Path

import numpy as np

from support import cases, tools, tosa
from support.graph import Graph

OPTIONS = "strict=true quantized-io=true"
random = np.random.default_rng(0)


def check(model: Path, x: np.ndarray, least_sqnr: float) -> None:
    signature = tools.quantize(model, "tosa", OPTIONS).read_text()
    (scale, zero), (result_scale, result_zero) = (
        (float(s), int(z))
        for s, z in re.findall(r"io.scale = (\S+) : f32, io.zero_point = (\S+)", signature)
    )
    codes = (np.rint(x / scale) + zero).clip(-128, 127).astype(np.int8)
    (result,) = tosa.check_against_linalg(model, [codes], 1, OPTIONS, "pro_int")
    (real,) = tools.run(model, [x])
    error = (result.astype(float) - result_zero) * result_scale - real
    sqnr = 20 * np.log10(np.linalg.norm(real) / np.linalg.norm(error))
    assert sqnr > least_sqnr, f"{model}: {sqnr:.1f} dB"


graph = cases.residual_network(Graph(), random.normal(size=(2, 3, 11, 9)))
check(tools.write("cnn.mlir", graph.text()), graph.inputs[0], 25)

tokens = random.normal(size=(1, 6, 8)).astype(np.float32)
block = Path(__file__).parent / "Inputs" / "tosa-block.mlir"
check(tools.calibrate(block, [tokens]), tokens, 25)
