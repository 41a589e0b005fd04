"""Counts the multiply-adds in MLIR text, without using the code under test."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

TENSOR = re.compile(r"tensor<((?:\d+x)*)(\w+)>")
MAP_ALIAS = re.compile(r"^(#\w+) = affine_map<.*? -> \((.*)\)>$", re.MULTILINE)
NAMED = re.compile(
    r"= ((?:linalg|tosa)\.\w*(?:conv|matmul|matvec|vecmat|mmt4d|dot|contract)\w*) (.*)"
)
REDUCING_GENERIC = re.compile(
    r'linalg\.generic \{indexing_maps = \[(.*?)\], iterator_types = \[(.*?"reduction".*?)\]'
    r".*?\bins\(([^)]*)\) outs\(([^)]*)\)((?s:.*?))linalg\.yield"
)


@dataclass(frozen=True)
class Tensor:
    shape: list[int]
    integer: bool


@dataclass(frozen=True)
class Count:
    integer: int
    total: int


def tensors(text: str) -> list[Tensor]:
    if "?" in text:
        raise SystemExit(f"error: cannot count multiply-adds on dynamic shapes: {text}")
    return [
        Tensor([int(extent) for extent in shape.split("x")[:-1]], "f" not in element)
        for shape, element in TENSOR.findall(text)
    ]


def depth(name: str, left: list[int], right: list[int]) -> int:
    """How many products a named op sums for each element of its result."""
    if name in ("linalg.matmul", "linalg.batch_matmul", "tosa.matmul"):
        return left[-1]
    if name == "tosa.conv2d":
        return math.prod(right[1:])
    if name == "tosa.depthwise_conv2d":
        return math.prod(right[:2])
    # The name ends in the filter's layout, a letter for each axis.
    if match := re.fullmatch(r"linalg\.(depthwise_)?conv_\dd_[a-z]+_([a-z]+)", name):
        kept = "cm" if match[1] else "fg"
        return math.prod(n for axis, n in zip(match[2], right, strict=True) if axis not in kept)
    raise SystemExit(f"error: cannot count the multiply-adds of {name}")


def named_products(module: str) -> Iterator[tuple[int, bool]]:
    for name, rest in NAMED.findall(module):
        left, right, *_, result = tensors(rest[rest.index("%") :])
        count = math.prod(result.shape) * depth(name, left.shape, right.shape)
        yield count, left.integer and right.integer


def generic_products(module: str) -> Iterator[tuple[int, bool]]:
    indices = {alias: text.split(", ") for alias, text in MAP_ALIAS.findall(module)}
    for maps, iterators, ins, outs, body in REDUCING_GENERIC.findall(module):
        inputs = tensors(ins)
        if len(inputs) < 2 or not re.search(r"arith\.mul[fi]\b", body):
            continue
        extents = {
            index: extent
            for alias, tensor in zip(maps.split(", "), inputs + tensors(outs), strict=True)
            for index, extent in zip(indices[alias], tensor.shape, strict=False)
        }
        count = math.prod(extents[f"d{loop}"] for loop in range(len(iterators.split(", "))))
        yield count, "arith.mulf" not in body


def count(module: str) -> Count:
    """Of the convolutions and matmuls, as linalg named ops, generics or TOSA."""
    products = [*named_products(module), *generic_products(module)]
    return Count(sum(n for n, integer in products if integer), sum(n for n, _ in products))
