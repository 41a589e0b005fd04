"""Calls the tools as a user would. Files go to the current folder."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np

Word = str | Path | int


def call(*command: Word, status: int = 0) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == status, (
        f"{' '.join(words)}\nexited with {done.returncode}, not {status}:\n{done.stderr[:4000]}"
    )
    return done


def write(name: str, text: str) -> Path:
    path = Path(name)
    path.write_text(text)
    return path


def save_inputs(model: Path, inputs: Sequence[np.ndarray]) -> list[str]:
    """Returns the flags that name the saved files."""
    flags = []
    for index, values in enumerate(inputs):
        name = f"{model.stem}.in{index}.npy"
        np.save(name, values)
        flags += ["--input", name]
    return flags


def quantize(model: Path, target: str, options: str = "strict=true") -> Path:
    output = Path(f"{model.stem}.{target}.mlir")
    call("minmax-opt", model, f"--quantize-minmax=target={target} {options}", "-o", output)
    return output


def run(
    model: Path, inputs: Sequence[np.ndarray], results: int = 1, flags: Sequence[Word] = ()
) -> list[np.ndarray]:
    names = [f"{model.stem}.out{index}.npy" for index in range(results)]
    outputs = [f"--output={name}" for name in names]
    call("minmax", "run", model, *save_inputs(model, inputs), *outputs, *flags)
    return [np.load(name) for name in names]


def calibrate(model: Path, inputs: Sequence[np.ndarray], flags: Sequence[Word] = ()) -> Path:
    output = Path(f"{model.stem}.calibrated.mlir")
    call("minmax", "calibrate", model, *save_inputs(model, inputs), "-o", output, *flags)
    return output


def read_stats(model: Path) -> list[tuple[float, float]]:
    """Every (min, max), in the order of the text."""

    def number(text: str) -> float:
        return float(np.uint64(int(text, 16)).view(np.float64) if "x" in text else text)

    found = re.findall(r"minmax\.stats = {max = (\S+) : f64, min = (\S+) : f64", model.read_text())
    return [(number(low), number(high)) for high, low in found]
