"""Builds a model three times at once: as MLIR, in float, and as int8 should compute it.

Layers are spelled as front ends spell them. Images are NCHW unless `nhwc` is set.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from support import reference
from support.function import Function, Range, Shape, Value
from support.reference import Grid, Window

TO_NCHW, TO_NHWC = (0, 3, 1, 2), (0, 2, 3, 1)


def range_of(values: np.ndarray) -> Range:
    return float(values.min()), float(values.max())


@dataclass(frozen=True)
class Tensor:
    value: Value
    # The float model's values.
    real: np.ndarray
    # The int8 model's, before their last rounding. Bias, batch norm and clamps act on these,
    # since they fold into the op before them.
    unrounded: np.ndarray
    range: Range
    # How far off a result may be because an operand rounded a near tie the other way.
    slack: float = 0

    @property
    def grid(self) -> Grid:
        return Grid.of(*self.range)

    @property
    def rounded(self) -> np.ndarray:
        return self.grid.snap(self.unrounded)

    @property
    def is_exact(self) -> bool:
        return np.array_equal(self.rounded, self.unrounded)


class Graph:
    """`dynamic` frees the first axis of each tensor, and `length` every axis of that size."""

    def __init__(
        self,
        seed: int = 0,
        resources: bool = False,
        stats: bool = True,
        dynamic: bool = False,
        length: int | None = None,
        element: str = "f32",
    ) -> None:
        self.random = np.random.default_rng(seed)
        self.function = Function(resources, stats, element)
        self.dynamic, self.length = dynamic, length
        self.inputs: list[np.ndarray] = []
        self.results: dict[str, Tensor] = {}

    def between(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high, endpoint=True))

    def weights(self, *shape: int) -> np.ndarray:
        """Rows differ in size, so a scale on the wrong axis shows."""
        sizes = self.random.uniform(0.1, 1, (shape[0],) + (1,) * (len(shape) - 1))
        values = self.random.normal(size=shape) * sizes / np.sqrt(np.prod(shape[1:]))
        return values.astype(np.float32)

    def sample(self, *shape: int) -> Tensor:
        """A random input. Its range is lopsided, so a forgotten zero point shows."""
        return self.input(self.random.uniform(-self.random.uniform(0.2, 4), 2, shape))

    def input(self, values: np.ndarray, range_: Range | None = None) -> Tensor:
        self.inputs.append(np.asarray(values, np.float32))
        real = self.inputs[-1].astype(np.float64)
        range_ = range_ or range_of(real)
        value = self.function.argument(self.shape(real), range_)
        return Tensor(value, real, Grid.of(*range_).snap_input(real), range_)

    def output(self, name: str, tensor: Tensor) -> None:
        self.results[f"result {len(self.results)} ({name})"] = tensor

    def text(self) -> str:
        return self.function.text([tensor.value for tensor in self.results.values()])

    def conv(
        self,
        x: Tensor,
        weights: np.ndarray,
        window: Window,
        bias: np.ndarray | None = None,
        nhwc: bool = False,
    ) -> Tensor:
        """`weights` are (F, C / groups, KH, KW) in either layout."""
        f = self.function
        filters, depth = weights.shape[:2]
        groups = x.real.shape[3 if nhwc else 1] // depth
        offset = 0 if bias is None else bias[:, None, None]

        def compute(images: np.ndarray, w: np.ndarray) -> np.ndarray:
            return _in_nchw(lambda v: reference.conv(v, w, window) + offset, images, nhwc)

        real = compute(x.real, weights)
        shape, source = self.shape(real), self._pad(x, window, 0, nhwc)
        if bias is None:
            out = f.fill(shape, 0)
        else:
            out = f.broadcast(f.constant(bias), shape, [3 if nhwc else 1])

        def emit(name: str, images: Value, w: np.ndarray, out: Value) -> Value:
            return f.named(name, [images, f.constant(w)], out, range_of(real), *_steps(window))

        if groups == 1 and nhwc:
            value = emit("conv_2d_nhwc_hwcf", source, weights.transpose(2, 3, 1, 0), out)
        elif groups == 1:
            value = emit("conv_2d_nchw_fchw", source, weights, out)
        elif groups == filters and depth == 1 and nhwc:
            w = weights[:, 0].transpose(1, 2, 0)
            value = emit("depthwise_conv_2d_nhwc_hwc", source, w, out)
        elif groups == filters and depth == 1:
            value = emit("depthwise_conv_2d_nchw_chw", source, weights[:, 0], out)
        else:
            axis = 3 if nhwc else 1
            parts = [[0], [1], [2], [3, 4]] if nhwc else [[0], [1, 2], [3], [4]]

            def split(v: Value) -> Value:
                sizes = (*v.shape[:axis], groups, v.shape[axis] // groups, *v.shape[axis + 1 :])
                return f.reshape(v, sizes, parts)

            w = weights.transpose(TO_NHWC) if nhwc else weights
            name = "conv_2d_nhwgc_gfhwc" if nhwc else "conv_2d_ngchw_gfchw"
            value = emit(name, split(source), w.reshape(groups, -1, *w.shape[1:]), split(out))
            value = f.reshape(value, shape, parts)
        unrounded = compute(x.rounded, reference.snap_weights(weights))
        return Tensor(value, real, unrounded, range_of(real))

    def linear(self, x: Tensor, weights: np.ndarray, transposed: bool = True) -> Tensor:
        """`weights` are (N, K). The file holds them so, behind a transpose, or as (K, N)."""
        f, real = self.function, x.real @ weights.T
        w = f.transpose(f.constant(weights), [1, 0]) if transposed else f.constant(weights.T)
        if real.ndim == 3:
            w = f.broadcast(w, (x.value.shape[0], *w.shape), [1, 2])
        unrounded = x.rounded @ reference.snap_weights(weights).T
        return self._product(x.value, w, real, unrounded)

    def matmul(self, x: Tensor, y: Tensor) -> Tensor:
        return self._product(x.value, y.value, x.real @ y.real, x.rounded @ y.rounded)

    def bias(self, x: Tensor, values: np.ndarray, axis: int) -> Tensor:
        return self._per_channel(x, "addf", np.add, values, axis)

    def batch_norm(self, x: Tensor, axis: int) -> Tensor:
        """With random parameters, some of the gains negative."""
        f, channels = self.function, x.real.shape[axis]
        mean, gain, shift = self.random.normal(size=(3, channels)).astype(np.float32)
        variance = self.random.uniform(0.5, 2, channels).astype(np.float32)
        body = f"%s = arith.addf %a, {f.scalar(1e-5)} : f32\n    %r = math.rsqrt %s : f32"
        inverse = f.pointwise((channels,), [(f.constant(variance), [0])], body, None)
        x = self._per_channel(x, "subf", np.subtract, mean, axis)
        x = self._per_channel(x, "mulf", np.multiply, (variance + 1e-5) ** -0.5, axis, inverse)
        return self.bias(self._per_channel(x, "mulf", np.multiply, gain, axis), shift, axis)

    def clamp(self, x: Tensor, low: float = 0, high: float = np.inf, select: bool = True) -> Tensor:
        """A ReLU by default. torch-mlir compares and selects; StableHLO takes maxima."""
        lower, upper = self.function.scalar(low), self.function.scalar(high)

        def limit(result: str, source: str, bound: str, test: str, op: str) -> str:
            if not select:
                return f"%{result} = arith.{op} %{source}, {bound} : f32"
            return (
                f"%is_{result} = arith.cmpf {test}, %{source}, {bound} : f32\n"
                f"    %{result} = arith.select %is_{result}, %{source}, {bound} : f32"
            )

        body = limit("r" if high == np.inf else "s", "a", lower, "ugt", "maximumf")
        if high != np.inf:
            body += "\n    " + limit("r", "s", upper, "ult", "minimumf")
        real, unrounded = np.clip(x.real, low, high), np.clip(x.unrounded, low, high)
        return self._pointwise([x], [], body, real, unrounded)

    def binary(self, op: str, x: Tensor, y: Tensor) -> Tensor:
        compute = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply}[op]
        real, unrounded = compute(x.real, y.real), compute(x.rounded, y.rounded)
        result = self._pointwise([x, y], [], f"%r = arith.{op} %a, %b : f32", real, unrounded)
        return replace(result, slack=sum(t.grid.scale for t in (x, y) if not t.is_exact))

    def max_pool(self, x: Tensor, window: Window, nhwc: bool = False) -> Tensor:
        def compute(images: np.ndarray) -> np.ndarray:
            return _in_nchw(lambda v: reference.max_pool(v, window), images, nhwc)

        return moved(x, self._pool("max", x, window, -np.inf, compute(x.real), nhwc), compute)

    def average_pool(
        self, x: Tensor, window: Window, count_padding: bool = True, nhwc: bool = False
    ) -> Tensor:
        def total(images: np.ndarray) -> np.ndarray:
            return _in_nchw(lambda v: reference.sum_pool(v, window), images, nhwc)

        f, sums = self.function, total(x.real)
        value = self._pool("sum", x, window, 0, sums, nhwc)
        if count_padding:
            counts, others = np.prod(window.size), []
            body = f"%r = arith.divf %a, {f.scalar(counts)} : f32"
        else:
            counts = total(np.ones_like(x.real))
            table = f.constant(counts[0, :, :, 0] if nhwc else counts[0, 0])
            others, body = [(table, [1, 2] if nhwc else [2, 3])], "%r = arith.divf %a, %b : f32"
        summed = Tensor(value, sums, total(x.rounded), range_of(sums))
        return self._pointwise([summed], others, body, sums / counts, summed.unrounded / counts)

    def pad(self, x: Tensor, low: Sequence[int], high: Sequence[int], fill: float = 0) -> Tensor:
        margins = list(zip(low, high, strict=True))
        value = self.function.pad(x.value, low, high, fill)
        return moved(x, value, lambda v: np.pad(v, margins, constant_values=fill))

    def transpose(self, x: Tensor, order: Sequence[int]) -> Tensor:
        return moved(x, self.function.transpose(x.value, order), lambda v: v.transpose(order))

    def reshape(self, x: Tensor, shape: Sequence[int], groups: list[list[int]]) -> Tensor:
        value = self.function.reshape(x.value, self.shape(x.real.reshape(shape)), groups)
        return moved(x, value, lambda v: v.reshape(shape))

    def shape(self, values: np.ndarray) -> Shape:
        sizes = tuple("length" if size == self.length else size for size in values.shape)
        return ("batch", *sizes[1:]) if self.dynamic else sizes

    def _pad(self, x: Tensor, window: Window, fill: float, nhwc: bool) -> Value:
        low, high = ((0, *v, 0) if nhwc else (0, 0, *v) for v in (window.low, window.high))
        return self.function.pad(x.value, low, high, fill)

    def _pool(
        self, kind: str, x: Tensor, window: Window, fill: float, real: np.ndarray, nhwc: bool
    ) -> Value:
        f, name = self.function, f"pooling_{'nhwc' if nhwc else 'nchw'}_{kind}"
        ins = [self._pad(x, window, fill, nhwc), f.empty(window.size)]
        return f.named(name, ins, f.fill(self.shape(real), fill), range_of(real), *_steps(window))

    def _product(self, lhs: Value, rhs: Value, real: np.ndarray, unrounded: np.ndarray) -> Tensor:
        f, name = self.function, "batch_matmul" if real.ndim == 3 else "matmul"
        value = f.named(name, [lhs, rhs], f.fill(self.shape(real), 0), range_of(real))
        return Tensor(value, real, unrounded, range_of(real))

    def _per_channel(
        self,
        x: Tensor,
        op: str,
        compute: np.ufunc,
        values: np.ndarray,
        axis: int,
        operand: Value | None = None,
    ) -> Tensor:
        others = [(operand or self.function.constant(values), [axis])]
        spread = values.reshape(-1, *[1] * (x.real.ndim - 1 - axis))
        real, unrounded = compute(x.real, spread), compute(x.unrounded, spread)
        return self._pointwise([x], others, f"%r = arith.{op} %a, %b : f32", real, unrounded)

    def _pointwise(
        self,
        tensors: Sequence[Tensor],
        others: list[tuple[Value, list[int]]],
        body: str,
        real: np.ndarray,
        unrounded: np.ndarray,
    ) -> Tensor:
        ins = [(tensor.value, range(real.ndim)) for tensor in tensors] + others
        value = self.function.pointwise(self.shape(real), ins, body, range_of(real))
        return Tensor(value, real, unrounded, range_of(real), tensors[0].slack)


def moved(x: Tensor, value: Value, move: Callable[[np.ndarray], np.ndarray]) -> Tensor:
    """An op that only picks values keeps its input's grid."""
    return replace(x, value=value, real=move(x.real), unrounded=move(x.unrounded))


def _in_nchw(
    compute: Callable[[np.ndarray], np.ndarray], images: np.ndarray, nhwc: bool
) -> np.ndarray:
    return compute(images.transpose(TO_NCHW)).transpose(TO_NHWC) if nhwc else compute(images)


def _steps(window: Window) -> list[str]:
    return [
        f"strides = dense<{list(window.strides)}> : vector<2xi64>",
        f"dilations = dense<{list(window.dilations)}> : vector<2xi64>",
    ]
