"""Finds float work and float weights in MLIR text, without using the code under test."""

import math
import re
from pathlib import Path

FLOAT_TENSOR = r"tensor<((?:[\d?]+x)*)b?f(\d+)>"
NAMED_CONTRACTION = re.compile(
    r"linalg\.\w*(?:conv|matmul|matvec|vecmat|mmt4d|dot|contract)\w*\b.*?\bins\(([^)]*)\)"
)
REDUCING_GENERIC = re.compile(
    r'linalg\.generic\b.*"reduction".*?\bins\(([^)]*)\)((?s:.*?))linalg\.yield'
)
# A splat, such as a zero fill, starts with none of these and stores no data.
STORED_CONSTANT = re.compile(r'dense(?:_resource<|<\[|<")[^>]*> : ' + FLOAT_TENSOR)


def read_operations(path: Path) -> str:
    """The module without its resource section, which is only bytes."""
    return path.read_text().partition("{-#")[0]


def float_contractions(module: str) -> int:
    """Counts convolutions and matmuls on float operands, whether named ops or generics."""
    named = sum(bool(re.search(FLOAT_TENSOR, ins)) for ins in NAMED_CONTRACTION.findall(module))
    generic = sum(
        len(re.findall(FLOAT_TENSOR, ins)) >= 2 and "arith.mulf" in body
        for ins, body in REDUCING_GENERIC.findall(module)
    )
    return named + generic


def float_weight_bytes(module: str) -> int:
    """Sums the float constants with two or more real axes. Vectors are scales and biases."""
    total = 0
    for shape, bits in STORED_CONSTANT.findall(module):
        extents = [int(extent) for extent in shape.split("x")[:-1]]
        if sum(extent > 1 for extent in extents) >= 2:
            total += math.prod(extents) * int(bits) // 8
    return total
