"""Draws single layers of arbitrary shape."""

import math
import random
from dataclasses import dataclass
from typing import Literal

Kind = Literal["conv", "depthwise", "linear", "matmul"]
# Below this, a call's overhead is what gets timed. A depthwise one costs about ten of the others.
LEAST_MULTIPLY_ADDS = 10**7


@dataclass(frozen=True)
class Layer:
    kind: Kind
    # The extents of each argument, after a batch of one.
    shapes: tuple[tuple[int, ...], ...]
    outputs: int = 0
    kernel: int = 1
    stride: int = 1

    @property
    def name(self) -> str:
        words = [self.kind, *("x".join(map(str, shape)) for shape in self.shapes)]
        if self.kind in ("conv", "linear"):
            words.append(f"to{self.outputs}")
        if self.kind in ("conv", "depthwise"):
            words.append(f"k{self.kernel}s{self.stride}")
        return "-".join(words)

    @property
    def multiply_adds(self) -> int:
        per_input = 1 if self.kind == "depthwise" else self.outputs
        return math.prod(self.shapes[0]) * per_input * self.kernel**2 // self.stride**2


def matmul(count: int, rows: int, depth: int, columns: int) -> Layer:
    return Layer("matmul", ((count, rows, depth), (count, depth, columns)), columns)


# A batched matmul should be as fast as its plain matmuls: eight times the second of these.
BATCHED_AND_PLAIN = [matmul(8, 128, 64, 128), matmul(1, 128, 64, 128)]


def draw_one(kind: Kind, rng: random.Random) -> Layer:
    def extent(low: int, high: int) -> int:
        """Each octave is as likely as the next."""
        return round(low * math.pow(high / low, rng.random()))

    def channels(low: int, high: int) -> int:
        """Half are multiples of 16, as in most networks."""
        count = extent(low, high)
        return count + -count % 16 if rng.random() < 0.5 else count

    if kind == "linear":
        return Layer(kind, ((extent(1, 512), channels(64, 4096)),), channels(64, 4096))
    if kind == "matmul":
        return matmul(extent(2, 32), extent(16, 512), channels(16, 256), extent(16, 512))
    image = (channels(3 if kind == "conv" else 16, 768), extent(7, 160), extent(7, 160))
    kernel = rng.choice([1, 2, 3, 3, 4, 5, 7] if kind == "conv" else [3, 3, 5, 7])
    return Layer(kind, (image,), channels(16, 768), kernel, rng.choice([1, 1, 1, 2, 2, 3]))


def draw(count: int, seed: int) -> list[Layer]:
    rng = random.Random(seed)
    kinds: list[Kind] = ["conv", "depthwise", "linear", "matmul", "conv"]
    layers: list[Layer] = []
    while len(layers) < count:
        layer = draw_one(kinds[len(layers) % len(kinds)], rng)
        least = LEAST_MULTIPLY_ADDS // 10 if layer.kind == "depthwise" else LEAST_MULTIPLY_ADDS
        if least <= layer.multiply_adds <= 100 * least:
            layers.append(layer)
    return layers
