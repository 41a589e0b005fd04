"""Seeded families of layers. Sizes are odd and small, so that every tile has a ragged edge."""

import numpy as np

from support.graph import Graph, Tensor
from support.reference import Window


def _images(g: Graph, channels: int, window: Window, nhwc: bool) -> Tensor:
    height, width = (
        max(1, (size - 1) * dilation + 1 - low - high) + g.between(0, 11)
        for size, dilation, low, high in zip(
            window.size, window.dilations, window.low, window.high, strict=True
        )
    )
    batch = g.between(1, 2)
    shape = (batch, height, width, channels) if nhwc else (batch, channels, height, width)
    return g.sample(*shape)


def _window(g: Graph, largest: int, dilation: int) -> Window:
    def pair(most: int) -> tuple[int, int]:
        return g.between(1, most), g.between(1, most)

    size = pair(largest)
    low, high = ((g.between(0, size[0] - 1), g.between(0, size[1] - 1)) for _ in range(2))
    return Window(size, pair(3), pair(dilation), low, high)


def _finish(g: Graph, x: Tensor, axis: int) -> Tensor:
    """Adds some of the ops that fold or fuse into a layer."""
    if g.between(0, 1):
        x = g.batch_norm(x, axis)
    if g.between(0, 2) == 0:
        x = g.binary("addf", x, g.sample(*x.real.shape))
    if g.between(0, 1):
        x = g.clamp(x, 0, [np.inf, 1.5][g.between(0, 1)], select=bool(g.between(0, 1)))
    return x


def _add_conv(g: Graph, groups: int, depth: int, filters: int, nhwc: bool) -> None:
    window = _window(g, 4, 2)
    x = _images(g, groups * depth, window, nhwc)
    weights = g.weights(groups * filters, depth, *window.size)
    bias = g.weights(groups * filters) if g.between(0, 1) else None
    y = _finish(g, g.conv(x, weights, window, bias, nhwc), 3 if nhwc else 1)
    g.output(f"{x.real.shape} by {weights.shape}, {window}", y)


def convolutions(g: Graph, count: int) -> Graph:
    for index in range(count):
        _add_conv(g, 1, g.between(1, 21), g.between(1, 40), nhwc=index % 2 == 1)
    return g


def grouped_convolutions(g: Graph, count: int) -> Graph:
    for index in range(count):
        _add_conv(g, g.between(2, 4), g.between(1, 7), g.between(2, 19), nhwc=index % 2 == 1)
    return g


def depthwise_convolutions(g: Graph, count: int) -> Graph:
    for index in range(count):
        _add_conv(g, g.between(2, 41), 1, 1, nhwc=index % 2 == 1)
    return g


def wide_3x3_convolutions(g: Graph, count: int) -> Graph:
    """Stride 1 and many channels, where Winograd's method pays."""
    for index in range(count):
        step = [1, 8, 16][index % 3]
        channels, filters = (step * g.between(16 // step, 96 // step) for _ in range(2))
        height, width = (2 * g.between(1, 7) + 1 for _ in range(2))
        width += index % 4 == 3
        low, high = [((1, 1), (1, 1)), ((0, 0), (0, 0)), ((1, 1), (1, 1)), ((0, 2), (1, 0))][
            g.between(0, 3)
        ]
        window = Window((3, 3), low=low, high=high)
        x = g.sample(g.between(1, 2), channels, height, width)
        y = g.conv(x, g.weights(filters, channels, 3, 3), window, g.weights(filters))
        g.output(f"{x.real.shape} to {filters}, {window}", _finish(g, y, 1))
    return g


def linears(g: Graph, count: int) -> Graph:
    for index in range(count):
        rows = [g.between(1, 15)] if index % 3 else [g.between(2, 3), g.between(1, 7)]
        depth, width = g.between(1, 150), g.between(2, 70)
        y = g.linear(g.sample(*rows, depth), g.weights(width, depth), transposed=index % 2 == 0)
        if g.between(0, 2):
            y = g.bias(y, g.weights(width), len(rows))
        g.output(f"{rows} x {depth} to {width}", _finish(g, y, len(rows)))
    return g


def matmuls(g: Graph, count: int) -> Graph:
    for index in range(count):
        batch = [g.between(1, 4)] * (index % 2)
        rows, depth, width = g.between(1, 20), g.between(1, 70), g.between(2, 40)
        y = g.matmul(g.sample(*batch, rows, depth), g.sample(*batch, depth, width))
        g.output(f"{batch} of {rows} x {depth} x {width}", y)
    return g


def pools(g: Graph, count: int) -> Graph:
    for index in range(count):
        window, nhwc = _window(g, 3, 1), index % 2 == 1
        x = _images(g, g.between(1, 41), window, nhwc)
        kind = ["max", "average", "average without padding"][index % 3]
        if kind == "max":
            y = g.max_pool(x, window, nhwc)
        else:
            y = g.average_pool(x, window, kind == "average", nhwc)
        g.output(f"{kind} of {x.real.shape}, {window}", y)
    return g


def residual_network(g: Graph, images: np.ndarray) -> Graph:
    """A small ResNet, from (N, 3, 11, 9) to five logits."""
    same = Window((3, 3), low=(1, 1), high=(1, 1))
    x = g.clamp(g.batch_norm(g.conv(g.input(images), g.weights(18, 3, 3, 3), same), 1))
    x = g.max_pool(x, Window((3, 3), (2, 2), low=(1, 1), high=(1, 1)))
    y = g.batch_norm(g.conv(x, g.weights(18, 18, 3, 3), same), 1)
    x = g.average_pool(g.clamp(g.binary("addf", x, y)), Window((6, 5)))
    x = g.reshape(x, (len(images), 18), [[0], [1, 2, 3]])
    g.output("logits", g.bias(g.linear(x, g.weights(5, 18)), g.weights(5), 1))
    return g
