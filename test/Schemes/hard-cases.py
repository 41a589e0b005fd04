# RUN: %python-test
"""The edges of the other schemes, each with its right answer worked out by hand."""

from pathlib import Path

import numpy as np

from support import c, paths, tools
from support.graph import Graph
from support.schemes import list_float8, round_float8


def linear(
    x: object, w: object, options: str, range_: tuple | None = None, **flags: str
) -> np.ndarray:
    g = Graph(**flags)
    g.output("y", g.linear(g.input(x, range_), np.asarray(w, np.float32)))
    return paths.run_everywhere(tools.write("m.mlir", g.text()), g.inputs, ["y"], options)[0]


def expect(actual: np.ndarray, answer: object, tolerance: float = 1e-6) -> None:
    np.testing.assert_allclose(actual, np.broadcast_to(answer, actual.shape), rtol=tolerance)


GROUPS = "weight-type=i4 weight-granularity=group group-size=32"
for options in ("activation-type=none", "dynamic=true activation-granularity=group"):
    expect(linear(np.ones((1, 40)), np.ones((2, 40)), f"{GROUPS} {options}"), 40)

# A scale held in f16 would be 0.
tiny = np.full((2, 64), 2.0**-24)
expect(linear([[2048] * 64], tiny, f"{GROUPS} activation-type=none", element="f16"), 2.0**-7)

# Every code at its extreme. 33,025 products are the most that stay integers.
for depth in (33_025, 33_026):
    x, w = np.full((1, depth), 65535), np.full((2, depth), 255)
    expect(linear(x, w, "activation-type=i16 weight-symmetric=false"), depth * 65535 * 255, 2e-4)
x, w = np.full((1, 65536), -255), np.full((2, 65536), 255)
options = "dynamic=true weight-symmetric=false weight-granularity=group group-size=32768"
expect(linear(x, w, options), -65536 * 255 * 255)

# A row of zeros has an empty range, a width can pass the greatest f32, and NaN stays in its row.
y = linear([[0, 0], [1, 1], [3e38, -3e38]], [[0.5, 0]], "dynamic activation-granularity=token")
expect(y.ravel(), [0, 0.5, 1.5e38], 0.005)
for target in ("linalg", "quant"):
    (y,) = tools.run(Path(f"m.{target}.mlir"), [np.array([[2, 0], [np.nan, 1], [1, 1]])])
    expect(y.ravel(), [1, np.nan, 0.5])

for name in ("f8e4m3", "f8e5m2"):
    values = list_float8(name).astype(np.float32)
    ties = (values[1:] + values[:-1]) / 2
    x = np.hstack([values, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), 1e30])
    x = np.hstack([x, -x])[:, None]
    options = f"activation-type={name} weight-type={name}"
    y = linear(x, [[values[-1]]], options, (0, values[-1]))
    expect(y, round_float8(x, name) * values[-1], 0)
    w = np.hstack([values, -values])[None]
    expect(linear(np.eye(w.size), w, f"activation-type=none weight-type={name}"), w.T, 0)

# Narrow weights are packed in every target's file, and in the compiled model.
g = Graph(resources=True)
g.output("y", g.linear(g.sample(1, 1024), g.weights(1024, 1024)))
model = tools.write("large.mlir", g.text())
for bits, options in [(2, "weight-type=i2"), (4, "weight-type=u3 activation-type=none")]:
    for target in ("linalg", "tosa", "quant"):
        quantized = tools.quantize(model, target, options)
        assert quantized.stat().st_size < 2 * 2**20 * bits / 8 + 200_000, (target, options)
c.compile_model(quantized, "large.o")
assert 2**19 < Path("large.o").stat().st_size < 2**19 + 60_000

# Unsigned codes at the edge of a model: (200 - 128) * 1 + (100 - 128) * 2.
g = Graph()
y = g.linear(
    g.input([[72, -28, 0], [127, 64, 0], [0, 0, 0]], (-128, 127)), np.array([[1.0, 2, 127]])
)
g.output("y", y)
model, codes = tools.write("u8.mlir", g.text()), (g.inputs[0] + 128).astype(np.uint8)
options = "activation-type=u8 quantized-io=true"
(y,) = paths.run_everywhere(model, [codes], ["y"], options, tosa=True)
assert y.dtype == np.uint8 and y.ravel().tolist() == [16, 255, 0]
c.compile_model(tools.quantize(model, "cpu", options), "u8.so")
header = Path("u8.h").read_text()
assert "const uint8_t *input0" in header and "INPUT0_ZERO_POINT (128)" in header
