"""Seeded graphs that mix every kind of op, with branches and reuse."""

from collections.abc import Callable

import numpy as np

from support import composites, movement
from support.graph import TO_NCHW, TO_NHWC, Graph, Tensor
from support.products import transposed_conv
from support.reference import Window

# Makes a new NCHW tensor from one, and perhaps from earlier ones.
Step = Callable[[Graph, Tensor, list[Tensor]], Tensor]


def _pick(g: Graph, options: list) -> object:
    return options[g.between(0, len(options) - 1)]


def _weights(g: Graph, *shape: int) -> np.ndarray:
    return 2 * g.weights(*shape)


def _conv(g: Graph, x: Tensor, _: list[Tensor]) -> Tensor:
    channels, size = x.real.shape[1], g.between(1, 3)
    window = Window((size, size), low=(size // 2,) * 2, high=((size - 1) // 2,) * 2)
    filters, depth = _pick(g, [(channels, channels), (g.between(3, 17), channels), (channels, 1)])
    y = g.conv(x, _weights(g, filters, depth, size, size), window, g.weights(filters))
    return g.batch_norm(y, 1) if g.between(0, 2) == 0 else y


def _activate(g: Graph, x: Tensor, _: list[Tensor]) -> Tensor:
    if x.range[1] > 0.5 and g.between(0, 2) == 0:
        return g.clamp(x)
    return _pick(g, composites.ACTIVATIONS)(g, x)


def _combine(g: Graph, x: Tensor, earlier: list[Tensor]) -> Tensor:
    others = [y for y in earlier if y.real.shape == x.real.shape and y is not x]
    y = _pick(g, others) if others else _conv_like(g, x)
    return composites.binary(g, _pick(g, ["addf", "addf", "subf", "mulf"]), x, y)


def _conv_like(g: Graph, x: Tensor) -> Tensor:
    channels = x.real.shape[1]
    return g.conv(x, _weights(g, channels, channels, 1, 1), Window((1, 1)))


def _excite(g: Graph, x: Tensor, _: list[Tensor]) -> Tensor:
    gate = composites.sigmoid(g, _conv_like(g, composites.mean(g, x, [2, 3])))
    return composites.binary(g, "mulf", x, gate)


def _pool(g: Graph, x: Tensor, _: list[Tensor]) -> Tensor:
    window = Window((3, 2), (g.between(1, 2), 1), low=(1, 0), high=(1, 1))
    return _pick(g, [g.max_pool, g.average_pool])(x, window)


def _concat(g: Graph, x: Tensor, earlier: list[Tensor]) -> Tensor:
    others = [y for y in earlier if y.real.shape[2:] == x.real.shape[2:]]
    return movement.concat(g, [x, _pick(g, others)], 1)


def _slice(g: Graph, x: Tensor, _: list[Tensor]) -> Tensor:
    whole, channels = slice(None), slice(x.real.shape[1] // 4, None)
    return movement.extract(g, x, whole, channels, whole, slice(0, None, g.between(1, 2)))


def _enlarge(g: Graph, x: Tensor, _: list[Tensor]) -> Tensor:
    if g.between(0, 1):
        return movement.resize(g, x, 1.5)
    weights = _weights(g, 5, x.real.shape[1], 2, 2).swapaxes(0, 1)
    return transposed_conv(g, x, weights, g.weights(5), 2, 0, 0)


def _attend(g: Graph, x: Tensor, _: list[Tensor]) -> Tensor:
    """A residual attention block over the pixels."""
    batch, channels, height, width = x.real.shape
    groups = [[0], [1, 2], [3]]
    tokens = g.reshape(g.transpose(x, TO_NHWC), (batch, height * width, channels), groups)
    normal = composites.norm(g, tokens, centred=channels > 6)
    query, key, value = (g.linear(normal, g.weights(channels, channels)) for _ in range(3))
    shares = composites.softmax(g, g.matmul(query, g.transpose(key, [0, 2, 1])))
    y = composites.binary(g, "addf", tokens, g.matmul(shares, value))
    return g.transpose(g.reshape(y, (batch, height, width, channels), groups), TO_NCHW)


STEPS: list[Step] = [_conv, _conv, _activate, _activate, _combine, _combine]
STEPS += [_excite, _pool, _concat, _slice, _enlarge, _attend]


def add_random_graph(g: Graph, steps: int) -> None:
    """Every tensor that nothing uses is a result, and so is one that may have users."""
    tensors = [g.sample(2, g.between(3, 12), g.between(3, 5), g.between(3, 5))]
    stories, unused = ["input"], set()
    for _ in range(steps):
        source = max(len(tensors) - _pick(g, [1, 1, 1, 2, 3]), 0)
        step = _pick(g, STEPS)
        tensors.append(step(g, tensors[source], tensors))
        stories.append(f"{stories[source]} {step.__name__[1:]}")
        unused = unused - {source} | {len(tensors) - 1}
    for index in sorted(unused | {g.between(1, steps)}):
        g.output(stories[index], tensors[index])
