# RUN: %python-test
"""Faults that other quantizers shipped, each with its right answer worked out by hand."""

from dataclasses import replace

import numpy as np

from support import paths, tools
from support.graph import Graph, Tensor
from support.reference import Window

g = Graph()
answers = []
UNIT = (-128, 127)  # Scale 1 and zero point 0.
same = Window((3, 3), low=(1, 1), high=(1, 1))


def expect(name: str, tensor: Tensor, answer: object, tolerance: float = 0) -> None:
    g.output(name, tensor)
    answers.append((answer, tolerance))


def with_range(tensor: Tensor, low: float, high: float) -> Tensor:
    """Replaces the stats of the op that was added last."""
    f = g.function
    stats = (f.attributes(range_)[1:-1] for range_ in (tensor.range, (low, high)))
    f.lines[-1] = f.lines[-1].replace(*stats)
    return replace(tensor, range=(low, high))


def scaled(values: list[float], factor: float, range_: tuple[float, float] = UNIT) -> Tensor:
    """Codes times a weight of exactly one step, so that `factor` is the multiplier."""
    weights = np.array([[factor, 127 * factor]])
    x = g.input([[value, 0] for value in values], UNIT)
    return with_range(g.linear(x, weights), *range_)


y = g.linear(g.input([[0, 0]], (0, 0)), np.ones((2, 2)))
expect("input range [0, 0]", g.bias(y, np.array([0.3, 0]), 1), [0.3, 0], 1e-6)
y = g.linear(g.input([[0, 0]], (0, 0)), np.ones((2, 2)))
expect("output range [0, 0]", y, [0, 0])
y = g.linear(g.input([[1, -1]], UNIT), np.array([[0.0, 0], [0, 0], [0.05, -0.05]]))
expect("channels of zeros", g.bias(y, np.array([0.3, 0, 0]), 1), [0.3, 0, 0.1], 1e-6)
y = g.linear(g.input([[2.55, 1]], (0, 2.55)), np.array([[1e-7, -1e-7], [0.5, 0]]))
expect("bias overflows i32", g.bias(y, np.array([2.0, 0]), 1), [2, 1.275], 0.004)

expect("positive range", g.transpose(g.input([[2, 5.1]]), [1, 0]), [2, 5.1], 1e-6)
expect("negative range", g.transpose(g.input([[-2, -5.1]]), [1, 0]), [-2, -5.1], 1e-6)

# A scale shared with the second channel would round 1.27 to 1 and 0.5 to 0.
for transposed in (False, True):
    y = g.linear(g.input(np.eye(2), UNIT), np.array([[1.27, 0.5], [127, 50]]), transposed)
    expect("channel axis", with_range(y, 0, 2.55), [1.27, 2.55, 0.5, 2.55], 1e-6)

y = g.conv(g.input([[[[1]]]], (-2.8, 22.7)), np.ones((1, 1, 3, 3)), same)
expect("padding is the zero point", with_range(y, *UNIT), [1])

nines = np.full((1, 1, 2, 2), 9)
for count_padding, answer in [(True, 4), (False, 9)]:
    y = g.average_pool(g.input(nines, UNIT), same, count_padding)
    expect("average over padding", with_range(y, *UNIT), [answer] * 4)
y = g.average_pool(g.input([[[[1, 2], [2, 2]], [[-1, -2], [-2, -2]]]], UNIT), Window((2, 2)))
expect("average rounds to nearest", with_range(y, *UNIT), [2, -2])
expect("max over padding", g.max_pool(g.input(-nines, UNIT), same), [-9] * 4)

expect("multiplier 3", scaled([10, -10, 100], 3), [30, -30, 127])
expect("multiplier 2^-40", scaled([127, -128], 2.0**-40, (-100, 155)), [0, 0])
expect("multiplier 2^31", scaled([1, -1, 0, 127, -128], 2.0**31), [127, -128, 0, 127, -128])
expect("one rounding", scaled([5, -5], 0.25), [1, -1])

ties = [[0.5, 1.5, 2.5, -2.5]]
expect("ties", g.transpose(g.input(ties, UNIT), [1, 0]), [0, 2, 2, -2])
wild = g.input([[1, 1, 1, 1, 1]], UNIT)
g.inputs[-1][0] = [200, -3e38, np.inf, -np.inf, np.nan]
expect("inputs out of range", g.transpose(wild, [1, 0]), [127, -128, 127, -128, -128])

# 64 products of 250 and 120 overflow the 16 bits of vpmaddubsw in pairs.
x = g.input([[250] * 64 + [0]], (0, 255))
y = g.linear(x, np.array([[120.0] * 64 + [127]] * 17))
expect("no 16-bit saturation", with_range(y, 0, 255 * 8000), [1_920_000] * 17)

lhs, rhs = g.random.uniform(-1, 3, (8, 13, 64)), g.random.uniform(-3, 1, (8, 64, 19))
g.output("batched", with_range(g.matmul(g.input(lhs, (-1, 3)), g.input(rhs, (-3, 1))), -150, 10))
for a, b in zip(lhs, rhs, strict=True):
    g.output("plain", with_range(g.matmul(g.input(a, (-1, 3)), g.input(b, (-3, 1))), -150, 10))

results = paths.run_everywhere(tools.write("hard.mlir", g.text()), g.inputs, list(g.results))
for name, actual, (answer, tolerance) in zip(g.results, results, answers, strict=False):
    np.testing.assert_allclose(actual.ravel(), answer, rtol=0, atol=tolerance, err_msg=name)
batched, *plain = results[len(answers) :]
np.testing.assert_array_equal(batched, plain)
