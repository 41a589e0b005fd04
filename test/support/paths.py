"""Every way to run a quantized model. All must give the same bits."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from support import tools

# The target of --quantize-minmax, and the flags of `minmax run`.
PATHS = [
    ("linalg", ()),
    ("quant", ()),
    ("quant", ("--isa=generic",)),
    ("quant", ("--threads=2",)),
    ("cpu", ()),
]


def run_everywhere(
    model: Path, inputs: Sequence[tools.Input], names: Sequence[str], options: str = "strict=true"
) -> list[np.ndarray]:
    """Quantizes and runs `model`, whose results have `names`; returns what all paths gave."""
    quantized = {target: tools.quantize(model, target, options) for target in dict(PATHS)}
    first, *others = (
        tools.run(quantized[target], inputs, len(names), flags) for target, flags in PATHS
    )
    faults = [
        f"{name}: {path} differs from {PATHS[0]} in {np.sum(actual != expected)} of {actual.size}"
        for path, results in zip(PATHS[1:], others, strict=True)
        for name, actual, expected in zip(names, results, first, strict=True)
        if actual.shape != expected.shape or actual.tobytes() != expected.tobytes()
    ]
    assert not faults, "\n".join([str(model), *faults])
    return first
