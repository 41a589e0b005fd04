"""Layers that front ends spell as several pointwise ops and reductions, for a `Graph`.

No value is rounded inside one of them.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from support.function import typed
from support.graph import Graph, Tensor, range_of

BINARY = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "divf": np.divide}
UNARY = {
    "arith.negf": np.negative,
    "math.erf": np.vectorize(math.erf),
    "math.exp": np.exp,
    "math.rsqrt": lambda v: v**-0.5,
    "math.tanh": np.tanh,
}


def constant(g: Graph, values: np.ndarray) -> Tensor:
    real = np.asarray(values, np.float32).astype(np.float64)
    return Tensor(g.function.constant(real), real, real, range_of(real))


def settle(x: Tensor) -> Tensor:
    """Marks where the int8 model rounds."""
    return replace(x, unrounded=x.rounded)


def apply(g: Graph, body: str, compute: Callable[..., np.ndarray], *ins: Tensor) -> Tensor:
    """`body` maps %a, %b, ... to %r. Inputs broadcast as in NumPy."""
    real = compute(*(x.real for x in ins))

    def index(shape: Sequence[int]) -> str:
        axes = enumerate(shape, real.ndim - len(shape))
        return ", ".join(f"d{axis}" if size == real.shape[axis] else "0" for axis, size in axes)

    f, maps = g.function, [index(v.shape) for v in (*(x.real for x in ins), real)]
    stats = range_of(np.nan_to_num(real.astype(np.float32)))
    value = f.generic(maps, [x.value for x in ins], f.empty(g.shape(real)), body, stats)
    return Tensor(value, real, compute(*(x.unrounded for x in ins)), stats)


def unary(g: Graph, op: str, x: Tensor) -> Tensor:
    return apply(g, f"%r = {op} %a : f32", UNARY[op], x)


def binary(g: Graph, op: str, x: Tensor, y: Tensor | float) -> Tensor:
    if isinstance(y, Tensor):
        return apply(g, f"%r = arith.{op} %a, %b : f32", BINARY[op], x, y)
    body = f"%r = arith.{op} %a, {g.function.scalar(y)} : f32"
    return apply(g, body, lambda v: BINARY[op](v, y), x)


def reduce(g: Graph, op: str, x: Tensor, axes: Sequence[int], keep: bool = True) -> Tensor:
    """`op` is "addf" or "maximumf"."""
    f, (compute, start) = g.function, {"addf": (np.sum, 0), "maximumf": (np.max, -np.inf)}[op]
    real, unrounded = (compute(v, tuple(axes), keepdims=keep) for v in (x.real, x.unrounded))
    loops = [f"d{axis}" for axis in range(x.real.ndim)]
    kept = ["0" if i in axes else loop for i, loop in enumerate(loops) if keep or i not in axes]
    maps, body = [", ".join(loops), ", ".join(kept)], f"%r = arith.{op} %a, %b : f32"
    value = f.generic(maps, [x.value], f.fill(g.shape(real), start), body, range_of(real))
    return Tensor(value, real, unrounded, range_of(real))


def mean(g: Graph, x: Tensor, axes: Sequence[int], keep: bool = True) -> Tensor:
    count = math.prod(x.real.shape[axis] for axis in axes)
    return binary(g, "divf", reduce(g, "addf", x, axes, keep), count)


def sigmoid(g: Graph, x: Tensor) -> Tensor:
    one = g.function.scalar(1)
    body = (
        "%n = arith.negf %a : f32\n    %e = math.exp %n : f32\n"
        f"    %s = arith.addf %e, {one} : f32\n    %r = arith.divf {one}, %s : f32"
    )
    return apply(g, body, lambda v: 1 / (1 + np.exp(-v)), x)


def tanh(g: Graph, x: Tensor) -> Tensor:
    return unary(g, "math.tanh", x)


def silu(g: Graph, x: Tensor) -> Tensor:
    return binary(g, "mulf", x, sigmoid(g, x))


def hard_swish(g: Graph, x: Tensor) -> Tensor:
    gate = g.clamp(binary(g, "addf", x, 3), 0, 6)
    return binary(g, "divf", binary(g, "mulf", x, gate), 6)


def gelu(g: Graph, x: Tensor) -> Tensor:
    gate = binary(g, "addf", unary(g, "math.erf", binary(g, "divf", x, 2**0.5)), 1)
    return binary(g, "mulf", x, binary(g, "mulf", gate, 0.5))


def tanh_gelu(g: Graph, x: Tensor) -> Tensor:
    """GPT-2's."""
    cube = binary(g, "mulf", binary(g, "mulf", x, x), x)
    inner = binary(g, "mulf", binary(g, "addf", x, binary(g, "mulf", cube, 0.044715)), 0.7978846)
    return binary(g, "mulf", binary(g, "mulf", x, 0.5), binary(g, "addf", tanh(g, inner), 1))


ACTIVATIONS = [sigmoid, tanh, silu, hard_swish, gelu, tanh_gelu]


def softmax(g: Graph, x: Tensor, axis: int = -1) -> Tensor:
    axes = [axis % x.real.ndim]
    powers = unary(g, "math.exp", binary(g, "subf", x, reduce(g, "maximumf", x, axes)))
    return binary(g, "divf", powers, reduce(g, "addf", powers, axes))


def named_softmax(g: Graph, x: Tensor, axis: int = -1) -> Tensor:
    def compute(values: np.ndarray) -> np.ndarray:
        powers = np.exp(values - values.max(axis, keepdims=True))
        return powers / powers.sum(axis, keepdims=True)

    f, real = g.function, compute(x.real)
    head = f"linalg.softmax {f.attributes(range_of(real))} dimension({axis % real.ndim})"
    operands = f"ins({typed([x.value])}) outs({typed([f.empty(x.value.shape)])})"
    value = f.op(x.value.shape, f"{head} {operands} ->")
    return Tensor(value, real, compute(x.unrounded), range_of(real))


def norm(
    g: Graph,
    x: Tensor,
    centred: bool = True,
    epsilon: float = 1e-5,
    gain: np.ndarray | None = None,
    axis: int = -1,
) -> Tensor:
    """Layer norm, or RMS norm if not `centred`. Parameters are random unless given."""
    axes = [axis % x.real.ndim]
    shape = (x.real.shape[axis],) + (1,) * (x.real.ndim - 1 - axes[0])
    if centred:
        x = binary(g, "subf", x, mean(g, x, axes))
    variance = binary(g, "addf", mean(g, binary(g, "mulf", x, x), axes), epsilon)
    y = binary(g, "mulf", x, unary(g, "math.rsqrt", variance))
    y = binary(g, "mulf", y, constant(g, g.random.normal(1, 0.6, shape) if gain is None else gain))
    return binary(g, "addf", y, constant(g, g.random.normal(0, 0.3, shape))) if centred else y
