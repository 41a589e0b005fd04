# RUN: %python-test
"""The largest sums and Winograd transforms that int8 inputs and weights can make."""

import itertools

import numpy as np

from support.checks import check_int8
from support.graph import Graph
from support.reference import Window

g = Graph(seed=8)
same = Window((3, 3), low=(1, 1), high=(1, 1))
# The signs of the rows of F(4x4, 3x3)'s input transform, and of its weight transform.
input_signs = [
    [1, 1, -1, 1, 1, 1],
    [1, -1, -1, 1, 1, 1],
    [1, 1, -1, -1, 1, 1],
    [1, -1, 1, -1, 1, -1],
]
weight_signs = [[1, 1, 1], [1, -1, 1], [-1, -1, -1]]

# With 256 channels the sums pass 2^26, beyond what a scaled transform holds in 32 bits.
for channels, low, high in [(16, -128, 127), (96, 0, 255), (33, -255, 0), (256, 0, 255)]:
    maps = [np.outer(np.resize(row, 9), np.resize(row, 7)) > 0 for row in input_signs]
    maps += [np.ones((9, 7), bool), np.zeros((9, 7), bool)]
    images = np.repeat(np.where(maps, high, low)[:, None], channels, axis=1)
    weights = g.random.choice([-1.0, 1.0], (19, channels, 3, 3))
    for index, (rows, columns) in enumerate(itertools.product(weight_signs, repeat=2)):
        weights[index] = np.outer(rows, columns)
    g.output(f"{channels} channels in [{low}, {high}]", g.conv(g.input(images), weights, same))
check_int8("extremes", g)
