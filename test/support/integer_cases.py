"""Random work for each kind of kernel."""

import numpy as np

from support.integers import Codes, Module
from support.reference import Window


def _input(m: Module, shape: tuple[int, ...], free: tuple[int, ...] = ()) -> Codes:
    x = m.input(m.codes(*shape), free)
    return m.copy(x) if m.between(0, 1) else x


def _finish(m: Module, label: str, sums: Codes) -> None:
    """Returns the sums, or codes that use the whole range, through any kind of epilogue."""
    kind, channels = m.between(0, 3), sums.values.shape[-1]
    if kind > 0:
        count = 1 if sums.values.ndim - 1 in sums.free else channels
        factors = m.random.uniform(50, 300, count) / max(np.abs(sums.values).max(), 300)
        sums = m.rescale(sums, factors, m.between(-128, 20), low=-90 if kind == 2 else -128)
    m.output(label, m.table(sums) if kind == 3 else sums)


def convolution(m: Module, depthwise: bool, dynamic: bool) -> None:
    size = (m.between(1, 5), m.between(1, 9 if depthwise else 4))
    strides, dilations = ((m.between(1, most), m.between(1, most)) for most in (2, 2))
    low, high = (tuple(m.between(0, 2) * m.between(0, 1) for _ in size) for _ in range(2))
    window = Window(size, strides, dilations, low, high)
    groups = m.between(2, 100) if depthwise else [1, 1, 3][m.between(0, 2)]
    depth, filters = (1, 1) if depthwise else (m.between(1, 12) * m.between(1, 4), m.between(1, 90))
    extents = ((n - 1) * d + m.between(1, 11) for n, d in zip(size, dilations, strict=True))
    x = _input(m, (2, *extents, groups * depth), (0, 1, 2) if dynamic else ())
    w = m.codes(groups * filters, *size, depth)
    sums = m.conv(x, w, m.codes(len(w)) * 99.0, window, m.between(-128, 127))
    _finish(m, f"{x.type} by {w.shape}, {window}", sums)


def linear(m: Module, dynamic: bool) -> None:
    x = _input(m, (m.between(1, 60), m.between(1, 40) * m.between(1, 4)), (0,) if dynamic else ())
    w = m.codes(m.between(1, 200), x.values.shape[1])
    _finish(
        m, f"{x.type} by {w.shape}", m.linear(x, w, m.codes(len(w)) * 99.0, m.between(-128, 127))
    )


def matmul(m: Module, dynamic: bool) -> None:
    batch, rows, depth, columns = m.between(1, 3), *(m.between(1, 140) for _ in range(3))
    free = (0, 1, 2) if dynamic else ()
    x, y = _input(m, (batch, rows, depth), free), _input(m, (batch, depth, columns), free)
    zeros = [m.between(-128, 127), m.between(-128, 127) * min(m.between(0, 3), 1)]
    _finish(m, f"{x.type} by {y.type}", m.matmul(x, y, zeros))


def transpose(m: Module, dynamic: bool) -> None:
    rank = m.between(2, 4)
    shape = tuple([1, 3, m.between(2, 15), m.between(16, 40)][m.between(0, 3)] for _ in range(rank))
    x = _input(m, shape, tuple(range(rank)) if dynamic else ())
    order = [int(axis) for axis in m.random.permutation(rank)]
    m.output(f"{x.type} in order {order}", m.transpose(x, order))


def every_kernel(m: Module, dynamic: bool = False) -> Module:
    convolution(m, False, dynamic)
    convolution(m, True, dynamic)
    linear(m, dynamic)
    matmul(m, dynamic)
    transpose(m, dynamic)
    return m


def extremes(m: Module) -> Module:
    """Sums as great as 32 bits hold, which the byte kernels reach only after wrapping."""
    depth = (2**31 - 1) // (255 * 128)
    x = np.repeat(np.array([[-128], [127]], np.int8), depth, axis=1)
    for zero in (-128, 127):
        m.output(f"linear about {zero}", m.linear(m.input(x), x, np.zeros(2), zero))
    x = x[:, : (2**31 - 1) // 255**2]
    for zeros in ([-128, -128], [127, -128], [127, 127]):
        m.output(f"matmul about {zeros}", m.matmul(m.input(x), m.input(x.T.copy()), zeros))
    # 64 codes of 250 by weights of 120, which saturate 16 bits in pairs.
    x, w = np.full((7, 64), 250 - 128, np.int8), np.full((17, 64), 120, np.int8)
    sums = m.linear(m.input(x), w, np.zeros(17), -128)
    assert np.all(sums.values == 1_920_000)
    m.output("pairs", sums)
    return m


def winograd(m: Module) -> Module:
    """Inputs and weights with the signs of the transforms, which then reach their bounds."""
    signs = np.array([[1, 1, -1, 1], [1, -1, -1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1] * 4])
    rows = np.tile(signs, 4)[:, :15]
    images = np.where(rows[:, :, None, None] * rows[:, None, :, None] > 0, 127, -128)
    x = np.concatenate([np.repeat(images, 72, axis=3).astype(np.int8), m.codes(1, 15, 15, 72)])
    w = m.codes(70, 3, 3, 72)
    taps = np.array([[1, 1, 1], [1, -1, 1], [-1, -1, -1]])
    w[:9] = (taps[:, None, :, None] * taps[None, :, None, :] * 127).reshape(9, 3, 3, 1)
    window = Window((3, 3), low=(1, 1), high=(1, 1))
    m.output("winograd", m.conv(m.input(x), w, m.codes(70) * 99.0, window, -128))
    return m


def saturating_pairs(m: Module, spread: float, dynamic: bool) -> Module:
    """Weights at and just past what 16 bits sum exactly, under the inputs that reach it."""
    w = np.clip(m.random.normal(0, spread, (70, 1001)).round(), -128, 127).astype(np.int8)
    edges = [[64, 64], [64, 65], [-64, -64], [-64, -65], [127, 127], [-128, -128], [127, -128]]
    for row, pair in enumerate(edges):
        w[row, :40] = np.tile(pair, 20)
        w[row + 10, :8] = [pair[0], 0, 0, 0, 0, pair[1], 0, 0]
    x = np.concatenate([np.where(w[:20] > 0, 127, -128), np.where(w[:20] < 0, 127, -128)])
    x = np.concatenate([x, np.full((1, 1001), 127), m.codes(50, 1001)]).astype(np.int8)
    m.output(f"spread {spread}", m.linear(m.input(x, [0] * dynamic), w, m.codes(70) * 99.0, 7))
    return m
