# RUN: %python-test
"""Float TOSA is raised to the same function, and quantizes to one near it."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support import reference, tools, tosa
from support.reference import Window

random = np.random.default_rng(0)


@dataclass
class Tensor:
    name: str
    type: str
    real: np.ndarray


class Model:
    """Writes TOSA ops, each given with the result that NumPy computed for it."""

    def __init__(self, *shape: int, dynamic: bool = False) -> None:
        self.lines: list[str] = []
        self.dynamic = dynamic
        real = random.normal(size=shape).astype(np.float32)
        self.input = Tensor("%x", self.type_of(real), real)

    def type_of(self, real: np.ndarray) -> str:
        text = tosa.type_of(real).replace("xb8", "xi1")
        return text.replace(f"<{len(real)}x", "<?x") if self.dynamic else text

    def emit(self, text: str, type_: str, real: np.ndarray) -> Tensor:
        self.lines.append(f"%v{len(self.lines)} = {text} -> {type_}")
        return Tensor(f"%v{len(self.lines) - 1}", type_, real)

    def constant(self, values: np.ndarray | list, dtype: type = np.float32) -> Tensor:
        real = np.asarray(values, dtype)
        text = f'"tosa.const"() <{{values = {tosa.literal(real)}}}> : ()'
        return self.emit(text, tosa.type_of(real), real)

    def weights(self, *shape: int) -> Tensor:
        return self.constant(random.normal(size=shape) / 3)

    def scalar(self, x: Tensor, number: float) -> Tensor:
        return self.constant(np.full([1] * x.real.ndim, number))

    def shape(self, *sizes: int) -> Tensor:
        values = f"dense<{list(sizes)}> : tensor<{len(sizes)}xindex>"
        text = f"tosa.const_shape {{values = {values}}} : ()"
        return self.emit(text, f"!tosa.shape<{len(sizes)}>", np.array(sizes))

    def op(self, name: str, real: np.ndarray, *operands: Tensor, **attributes: object) -> Tensor:
        fields = ", ".join(
            f"{key} = " + (f"array<i64: {str(v)[1:-1]}>" if isinstance(v, tuple) else str(v))
            for key, v in attributes.items()
        )
        names, types = (", ".join(getattr(o, key) for o in operands) for key in ("name", "type"))
        real = real if real.dtype == bool else real.astype(np.float32)
        return self.emit(f"tosa.{name} {names} {{{fields}}} : ({types})", self.type_of(real), real)

    def product(
        self, name: str, real: np.ndarray, *operands: Tensor, **attributes: object
    ) -> Tensor:
        zero = self.constant([0])
        return self.op(name, real, *operands, zero, zero, **attributes)

    def mul(self, x: Tensor, y: Tensor) -> Tensor:
        return self.op("mul", x.real * y.real, x, y, self.constant([0], np.int8))

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return self.op("reshape", x.real.reshape(shape), x, self.shape(*shape))

    def reduce(self, kind: str, x: Tensor, axis: int) -> Tensor:
        real = getattr(x.real, kind)(axis, keepdims=True)
        return self.op(f"reduce_{kind}", real, x, axis=f"{axis} : i32")

    def text(self, *results: Tensor) -> str:
        names, types = (", ".join(getattr(r, key) for r in results) for key in ("name", "type"))
        head = f"func.func @forward(%x: {self.input.type}) -> ({types}) {{"
        return "\n".join([head, *self.lines, f"return {names} : {types} }}"])

    def check(self, name: str, *results: Tensor, left: int = 0) -> None:
        """`left` counts the TOSA ops that raising does not know."""
        model, inputs = tools.write(f"{name}.mlir", self.text(*results)), [self.input.real]
        raised = tosa.transform(model, "raised", "--minmax-raise-tosa")
        assert raised.read_text().count("= tosa.") == left, raised
        for path in (model, raised):
            for actual, y in zip(tools.run(path, inputs, len(results)), results, strict=True):
                np.testing.assert_allclose(actual, y.real, 1e-4, 1e-4, err_msg=f"{path} {y.name}")

        calibrated = tools.calibrate(model, inputs)
        quantized = tosa.check_against_linalg(calibrated, inputs, len(results))
        for actual, y in zip(quantized, results, strict=True):
            error = np.linalg.norm(actual - y.real) / np.linalg.norm(y.real)
            assert 0 < error < 0.06, f"{calibrated} {y.name}: {error}"


def in_nchw(compute: Callable[[np.ndarray], np.ndarray], x: Tensor) -> np.ndarray:
    return compute(x.real.transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1)


def conv(m: Model, name: str, x: Tensor, w: Tensor, filters: np.ndarray, window: Window) -> Tensor:
    bias = m.weights(1 if name == "conv2d" else len(filters))
    real = in_nchw(lambda v: reference.conv(v, filters, window), x) + bias.real
    pad = (window.low[0], window.high[0], window.low[1], window.high[1])
    steps = {"stride": window.strides, "dilation": window.dilations}
    return m.product(name, real, x, w, bias, pad=pad, acc_type="f32", **steps)


def network(m: Model) -> Tensor:
    w = m.weights(4, 3, 2, 3)
    window = Window((3, 2), (2, 1), (1, 2), (1, 0), (1, 2))
    x = conv(m, "conv2d", m.input, w, w.real.transpose(0, 3, 1, 2), window)
    # A batch norm, whose factor is left for us to compute.
    variance, epsilon = m.constant(random.uniform(1, 2, (1, 1, 1, 4))), m.scalar(x, 0.01)
    dynamic, m.dynamic = m.dynamic, False
    variance = m.op("add", variance.real + 0.01, epsilon, variance)
    factor, m.dynamic = m.op("rsqrt", variance.real**-0.5, variance), dynamic
    x = m.mul(factor, x)
    x = m.op("clamp", x.real.clip(0), x, min_val="0.0 : f32", max_val="3.40282347E+38 : f32")

    w = m.weights(2, 3, 4, 2)
    filters = w.real.transpose(2, 3, 0, 1).reshape(8, 1, 2, 3)
    x = conv(m, "depthwise_conv2d", x, w, filters, Window((2, 3), low=(1, 1), high=(0, 1)))
    x = m.mul(x, m.op("sigmoid", 1 / (1 + np.exp(-x.real)), x))

    window = Window((2, 3), low=(1, 0), high=(0, 2))
    fields = {"kernel": (2, 3), "stride": (1, 1), "pad": (1, 0, 0, 2)}
    most = m.op("max_pool2d", in_nchw(lambda v: reference.max_pool(v, window), x), x, **fields)
    real = in_nchw(
        lambda v: reference.sum_pool(v, window) / reference.sum_pool(v * 0 + 1, window), x
    )
    mean = m.product("avg_pool2d", real, x, acc_type="f32", **fields)
    x = m.op("concat", np.concatenate([most.real, mean.real], 3), most, mean, axis="3 : i32")
    return m.reshape(m.reduce("sum", m.reduce("sum", x, 1), 2), -1, 4, 4)


for dynamic in (False, True):
    m = Model(3 if dynamic else 1, 7, 6, 3, dynamic=dynamic)
    m.check("network", network(m))
    assert Path("network.raised.mlir").read_text().count("minmax.sum_pool") == 2

# Transposed convolutions, with a margin added and with one cut off.
m = Model(2, 4, 5, 3)
results = []
for (sy, sx), (top, bottom, left, right) in [((2, 3), (0, 1, 2, 0)), ((2, 1), (-1, -2, 0, -1))]:
    w, bias, full = m.weights(4, 3, 2, 3), m.weights(4), np.zeros((2, 30, 30, 4))
    for row, column in np.ndindex(3, 2):
        place = full[:, 5 + row :: sy, 5 + column :: sx][:, :4, :5]
        place += m.input.real @ w.real[:, row, column].T
    real = full[:, 5 - top : 8 + 3 * sy + bottom, 5 - left : 7 + 4 * sx + right] + bias.real
    fields = {"out_pad": (top, bottom, left, right), "stride": (sy, sx), "acc_type": "f32"}
    results.append(m.product("transpose_conv2d", real, m.input, w, bias, **fields))
m.check("transposed", *results)

# A constant on either side of a matmul, data movement, and activations spelled in several ops.
m = Model(2, 6, 8)
w = m.weights(1, 8, 5)
w = m.op("tile", np.tile(w.real, (2, 1, 1)), w, m.shape(2, 1, 1))
x = m.product("matmul", m.input.real @ w.real, m.input, w)
zero = m.scalar(x, 0)
positive = m.op("greater_equal", x.real >= 0, x, zero)
leak = m.mul(x, m.scalar(x, 0.1))
x = m.op("select", np.where(positive.real, x.real, leak.real), positive, x, leak)
x = m.op(
    "pad", np.pad(x.real, [(0, 0), (1, 0), (0, 2)]), x, m.shape(0, 0, 1, 0, 0, 2), m.constant([0])
)
x = m.reshape(m.op("slice", x.real[:, :6, 1:], x, m.shape(0, 0, 1), m.shape(2, 6, 6)), 1, 9, 8)
w = m.weights(1, 4, 9)
x = m.product("matmul", w.real @ x.real, w, x)
x = m.op("maximum", np.maximum(x.real, -0.5), m.scalar(x, -0.5), x)
x = m.op("sub", 1 - x.real, m.scalar(x, 1), x)
m.check("linear", m.mul(x, m.op("erf", np.vectorize(math.erf)(x.real), x)))
assert Path("linear.raised.mlir").read_text().count("minmax.linear") == 2

# A resize by 3/2 and by 2, whose positions start outside the image, and an embedding.
m = Model(1, 5, 3, 2)
rows, columns = [0, 1, 1, 2, 3, 3, 4], [0, 0, 1, 1, 2, 2]
geometry = m.shape(3, 2, 4, 2), m.shape(0, -1), m.shape(0, 1)
real = m.input.real[:, rows][:, :, columns]
x = m.reshape(m.op("resize", real, m.input, *geometry, mode="NEAREST_NEIGHBOR"), 1, 7, 12)
table, ids = m.weights(1, 4, 12), m.constant([[3, 0, 0, 2, 1, 3, 2]], np.int32)
y = m.op("gather", table.real[:, ids.real[0]], table, ids)
m.check("lookups", m.op("add", x.real + y.real, x, y))

# Attention, and an op that stays as it is.
m = Model(2, 5, 4)
keys = m.op("transpose", m.input.real.swapaxes(1, 2), m.input, perms="array<i32: 0, 2, 1>")
x = m.product("matmul", m.input.real @ keys.real, m.input, keys)
most = m.reduce("max", x, 2)
x = m.op("sub", x.real - most.real, x, most)
x = m.op("exp", np.exp(x.real), x)
total = m.reduce("sum", x, 2)
x = m.mul(x, m.op("reciprocal", 1 / total.real, total))
x = m.op("reverse", x.real[:, ::-1], x, axis="1 : i32")
y = m.product("matmul", x.real @ m.input.real, x, m.input)
m.check("attention", y, left=1)

# In f16, the same model computes in f32 between casts at its ends.
m = Model(1, 7, 6, 3)
y = network(m)


def halve(match: re.Match[str]) -> str:
    values = np.frombuffer(bytes.fromhex(match[1]), np.float32).astype(np.float16)
    return f'"0x{values.tobytes().hex()}"{match[2]}'


text = re.sub(r'"0x(\w+)"(> : tensor<\w*f32)', halve, m.text(y))
text = text.replace("3.40282347E+38", "65504.0").replace("f32", "f16")
inputs = [m.input.real.astype(np.float16)]
calibrated = tools.calibrate(tools.write("half.mlir", text), inputs)
(actual,) = tosa.check_against_linalg(calibrated, inputs)
assert np.linalg.norm(actual - y.real) < 0.06 * np.linalg.norm(y.real)
