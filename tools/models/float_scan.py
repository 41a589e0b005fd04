"""Finds float weights in MLIR text, without using the code under test."""

import itertools
import math
import re
from collections import Counter
from pathlib import Path

FLOAT_TENSOR = r"tensor<((?:[\d?]+x)*)b?f(\d+)>"
# A splat, such as a zero fill, starts with none of these and stores no data.
STORED_CONSTANT = re.compile(
    r'(%\w+) = [^=\n]*(?:= )?dense(?:_resource<|<\[|<")[^>]*> : ' + FLOAT_TENSOR
)
# The inputs, scalar arguments and body of a generic that reduces nothing.
POINTWISE = re.compile(
    r'iterator_types = \[(?:"parallel",? ?)*\]\} ins\(([^:]*) :.*\n'
    r"\s*\^bb0\((.*)\):((?s:.*?))linalg\.yield"
)
NAME = re.compile(r"%\w+")


def read_operations(path: Path) -> str:
    """The module without its resource section, which is only bytes."""
    with path.open() as lines:
        return "".join(itertools.takewhile(lambda line: not line.startswith("{-#"), lines))


def count_additions(module: str) -> Counter[str]:
    """How many pointwise ops do nothing with each tensor but add it."""
    added: Counter[str] = Counter()
    for tensors, scalars, body in POINTWISE.findall(module):
        for tensor, scalar in zip(NAME.findall(tensors), NAME.findall(scalars), strict=False):
            readers = [line for line in body.splitlines() if scalar in NAME.findall(line)]
            added[tensor] += all("arith.addf" in line for line in readers) and bool(readers)
    return added


def float_weight_bytes(module: str) -> int:
    """Sums the float constants with two or more real axes.

    Vectors are scales and biases. A constant that is only ever added, such as ViT's position
    embedding, is a bias too.
    """
    mentions, added = Counter(NAME.findall(module)), count_additions(module)
    total = 0
    for name, shape, bits in STORED_CONSTANT.findall(module):
        extents = [int(extent) for extent in shape.split("x")[:-1]]
        # One mention defines it.
        if sum(extent > 1 for extent in extents) >= 2 and mentions[name] - 1 > added[name]:
            total += math.prod(extents) * int(bits) // 8
    return total
