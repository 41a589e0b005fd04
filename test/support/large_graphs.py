"""Graphs of any number of ops: convolution, ReLU, matmul, tanh and add, over and over."""

import sys

import numpy as np

from support.function import Function, Value

IMAGE, ROWS = (1, 4, 4, 8), (16, 8)
RANGE = (-4.0, 4.0)
STEPS = ["strides = dense<1> : vector<2xi64>", "dilations = dense<1> : vector<2xi64>"]


def _add(f: Function, x: Value, y: Value) -> Value:
    return f.pointwise(IMAGE, [(x, range(4)), (y, range(4))], "%r = arith.addf %a, %b : f32", RANGE)


def _block(f: Function, x: Value, random: np.random.Generator) -> Value:
    filters, weights = (f.constant(random.normal(0, 0.25, s)) for s in [(1, 1, 8, 8), (8, 8)])
    y = f.named("conv_2d_nhwc_hwcf", [x, filters], f.fill(IMAGE, 0), RANGE, *STEPS)
    relu = f"%r = arith.maximumf %a, {f.scalar(0)} : f32"
    y = f.pointwise(IMAGE, [(y, range(4))], relu, (0, RANGE[1]))
    y = f.reshape(y, ROWS, [[0, 1, 2], [3]])
    y = f.named("matmul", [y, weights], f.fill(ROWS, 0), RANGE)
    y = f.pointwise(ROWS, [(y, range(2))], "%r = math.tanh %a : f32", (-1, 1))
    return _add(f, f.reshape(y, IMAGE, [[0, 1, 2], [3]]), x)


def write(ops: int, wide: bool) -> str:
    """A chain of blocks, or else blocks that all read the input and are summed in a tree."""
    f, random = Function(), np.random.default_rng(0)
    ends = [f.argument(IMAGE, RANGE)]
    while len(f.lines) + (2 * len(ends) if wide else 0) < ops:
        ends.append(_block(f, ends[0 if wide else -1], random))
    while wide and len(ends) > 1:
        pairs = zip(ends[::2], ends[1::2], strict=False)
        ends = [_add(f, a, b) for a, b in pairs] + ends[len(ends) // 2 * 2 :]
    return f.text(ends[-1:])


if __name__ == "__main__":
    print(write(int(sys.argv[1]), wide=sys.argv[2] == "wide"))
