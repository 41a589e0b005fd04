"""Finds float weights in MLIR text, without using the code under test."""

import itertools
import math
import re
from pathlib import Path

FLOAT_TENSOR = r"tensor<((?:[\d?]+x)*)b?f(\d+)>"
# A splat, such as a zero fill, starts with none of these and stores no data.
STORED_CONSTANT = re.compile(r'dense(?:_resource<|<\[|<")[^>]*> : ' + FLOAT_TENSOR)


def read_operations(path: Path) -> str:
    """The module without its resource section, which is only bytes."""
    with path.open() as lines:
        return "".join(itertools.takewhile(lambda line: not line.startswith("{-#"), lines))


def float_weight_bytes(module: str) -> int:
    """Sums the float constants with two or more real axes. Vectors are scales and biases."""
    total = 0
    for shape, bits in STORED_CONSTANT.findall(module):
        extents = [int(extent) for extent in shape.split("x")[:-1]]
        if sum(extent > 1 for extent in extents) >= 2:
            total += math.prod(extents) * int(bits) // 8
    return total
