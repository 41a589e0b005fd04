# RUN: %python-test
"""Layers that lead only to one token compute only that token, and give the same bits."""

import re

from support import composites as c
from support import movement, paths, tools
from support.graph import Graph, Tensor

ALL = slice(None)


def block(g: Graph, x: Tensor) -> Tensor:
    scores = g.matmul(g.linear(x, g.weights(24, 24)), g.transpose(x, [0, 2, 1]))
    mixed = g.matmul(c.softmax(g, scores), x)
    flat = g.reshape(mixed, (-1, 24), [[0, 1], [2]]) if not g.dynamic else mixed
    y = g.linear(c.gelu(g, g.linear(flat, g.weights(37, 24))), g.weights(24, 37))
    y = g.reshape(y, x.real.shape, [[0, 1], [2]]) if not g.dynamic else y
    return c.norm(g, c.binary(g, "addf", x, y))


def count_rows_of_37(name: str) -> str:
    model = f"{name}.quant.mlir"
    text = tools.call("minmax-opt", model, "--minmax-make-integer", "--minmax-to-kernels").stdout
    return re.search(r'"linear 24 to (\S+)x37"', text)[1]


for name, dynamic, tokens, rows in [
    ("first", False, [0], "3"),
    ("last", True, [10], "?x1"),
    ("twice the same", False, [4, 4], "3"),
    ("two", False, [0, 4], "33"),
]:
    g = Graph(seed=1, dynamic=dynamic)
    y = block(g, g.sample(3, 11, 24))
    for token in tokens:
        g.output(f"token {token}", movement.extract(g, y, ALL, token, ALL))
    paths.run_everywhere(tools.write(f"{name}.mlir", g.text()), g.inputs, list(g.results))
    assert count_rows_of_37(name) == rows, (name, count_rows_of_37(name))
