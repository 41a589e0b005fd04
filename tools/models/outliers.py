"""Plants an outlier in one layer of timm's ResNet-18, by editing its MLIR text."""

import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from layout import Array

Weights = Mapping[str, Array]

BLOCKS = [f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)]
# From each layer to the op that holds its range, once batch norm and ReLU are folded into it.
RANGE_HOLDERS = {
    "conv1": "act1",
    **{f"{block}.conv1": f"{block}.act1" for block in BLOCKS},
    **{f"{block}.conv2": f"{block}.bn2" for block in BLOCKS},
    **{f"{block}.add": f"{block}.act2" for block in BLOCKS},
    **{f"layer{stage}.0.downsample.0": f"layer{stage}.0.downsample.1" for stage in range(2, 5)},
}
# To the location after the op's body.
STATS_OF_GENERIC = re.compile(
    r"minmax\.stats = \{max = (\S+) .*\{\n(?: *[\^%l].*\n)*? *\} -> \S+ loc\((#\w+)\)"
)


@dataclass(frozen=True)
class Planting:
    description: str
    # The layers that count as planted.
    layers: tuple[str, ...]
    # New values, by their names in the state dict. These need a new calibration.
    weights: Weights = field(default_factory=dict)
    # From an op's name to a factor on its recorded maximum.
    stretched: Mapping[str, float] = field(default_factory=dict)


def scale_channel(weights: Weights, block: str, channel: int, factor: float) -> dict[str, Array]:
    """Scales one output of the block's first convolution, after its batch norm."""
    edited = {name: weights[name].copy() for name in (f"{block}.bn1.weight", f"{block}.bn1.bias")}
    for values in edited.values():
        values[channel] *= factor
    return edited


def draw_channel(weights: Weights, rng: random.Random) -> tuple[str, int]:
    block = rng.choice(BLOCKS)
    return block, rng.randrange(len(weights[f"{block}.bn1.weight"]))


def loud_channel(weights: Weights, rng: random.Random) -> Planting:
    """The reader undoes the factor, so the float model is the same. Both layers are edited."""
    (block, channel), factor = draw_channel(weights, rng), rng.randint(50, 500)
    reader = weights[f"{block}.conv2.weight"].copy()
    reader[:, channel] /= factor
    return Planting(
        f"channel {channel} of {block}.conv1 x{factor}",
        (f"{block}.conv1", f"{block}.conv2"),
        scale_channel(weights, block, channel, factor) | {f"{block}.conv2.weight": reader},
    )


def huge_weight(weights: Weights, rng: random.Random) -> Planting:
    """It reads a pruned channel. On a live one, it would make outliers in every later layer."""
    (block, channel), factor = draw_channel(weights, rng), rng.randint(50, 500)
    reader = weights[f"{block}.conv2.weight"].copy()
    reader[rng.randrange(len(reader)), channel, 1, 1] = factor * np.abs(reader).max()
    return Planting(
        f"a weight of {block}.conv2 x{factor}",
        (f"{block}.conv2",),
        scale_channel(weights, block, channel, 0) | {f"{block}.conv2.weight": reader},
    )


def stretched_range(_: Weights, rng: random.Random) -> Planting:
    """As one bad calibration sample would leave it. The layer whose result it is counts."""
    layer, factor = rng.choice(list(RANGE_HOLDERS)), rng.randint(30, 100)
    return Planting(
        f"the maximum of {layer} x{factor}", (layer,), stretched={RANGE_HOLDERS[layer]: factor}
    )


KINDS: list[Callable[[Weights, random.Random], Planting]] = [
    loud_channel,
    stretched_range,
    huge_weight,
]


def edit_weights(module: str, weights: Weights, planting: Planting) -> str:
    """A resource is written as its bytes in hexadecimal, so the old bytes find it."""
    for name, values in planting.weights.items():
        old, new = (array.tobytes().hex().upper() for array in (weights[name], values))
        if (count := module.count(old)) != 1:
            raise SystemExit(f"error: expected one resource with the bytes of {name}, got {count}")
        module = module.replace(old, new)
    return module


def edit_ranges(calibrated: str, planting: Planting) -> str:
    for name, factor in planting.stretched.items():
        aliases = re.findall(rf'\n(#\w+) = loc\("{re.escape(name)}"\)', calibrated)
        found = [match for match in STATS_OF_GENERIC.finditer(calibrated) if match[2] in aliases]
        if len(found) != 1:
            raise SystemExit(
                f"error: expected one range named {name}, got {len(found)}; "
                "delete the export if it has no names"
            )
        start, end = found[0].span(1)
        calibrated = f"{calibrated[:start]}{float(found[0][1]) * factor:e}{calibrated[end:]}"
    return calibrated
