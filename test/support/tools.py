"""Calls the tools as a user would. Files go to the current folder."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np

Word = str | Path | int
# The values of one argument: a file, or a folder of files.
Input = np.ndarray | list[np.ndarray]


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


def save_inputs(model: Path, inputs: Sequence[Input]) -> list[str]:
    """Returns the flags that name the saved files."""
    flags = []
    for index, values in enumerate(inputs):
        name = f"{model.stem}.in{index}"
        if isinstance(values, list):
            shutil.rmtree(name, ignore_errors=True)
            Path(name).mkdir()
            for number, part in enumerate(values):
                np.save(f"{name}/{number}.npy", part)
        else:
            name += ".npy"
            np.save(name, values)
        flags += ["--input", name]
    return flags


def plan_kernels(model: Path, isa: str) -> str:
    """The module with the CPU back end's choices, as `minmax run` makes them."""
    passes = [
        "make-integer",
        f"select-rescales=isa={isa}",
        "form-kernels",
        f"plan-kernels=isa={isa}",
    ]
    return call("minmax-opt", model, *(f"--minmax-{name}" for name in passes)).stdout


def quantize(model: Path, target: str, options: str = "strict=true") -> Path:
    output = Path(f"{model.stem}.{target}.mlir")
    call("minmax-opt", model, f"--quantize-minmax=target={target} {options}", "-o", output)
    return output


def run(
    model: Path, inputs: Sequence[Input], results: int = 1, flags: Sequence[Word] = ()
) -> list[np.ndarray]:
    names = [f"{model.stem}.out{index}.npy" for index in range(results)]
    outputs = [f"--output={name}" for name in names]
    call("minmax", "run", model, *save_inputs(model, inputs), *outputs, *flags)
    return [np.load(name) for name in names]


def calibrate(model: Path, inputs: Sequence[Input], flags: Sequence[Word] = ()) -> Path:
    output = Path(f"{model.stem}.calibrated.mlir")
    call("minmax", "calibrate", model, *save_inputs(model, inputs), "-o", output, *flags)
    return output


def read_stats(model: Path) -> list[tuple[float, float]]:
    """Every (min, max), in the order of the text."""

    def number(text: str) -> float:
        return float(np.uint64(int(text, 16)).view(np.float64) if "x" in text else text)

    found = re.findall(r"minmax\.stats = {max = (\S+) : f64, min = (\S+) : f64", model.read_text())
    return [(number(low), number(high)) for high, low in found]


def write_negation(shape: str) -> Path:
    """The smallest model, for tests of what is around it."""
    tensor = f"tensor<{shape}xf32>"
    return write(
        "negate.mlir",
        f"func.func @negate(%x: {tensor}) -> {tensor} {{\n"
        f"  %y = arith.negf %x : {tensor}\n  return %y : {tensor}\n}}\n",
    )


def expect_error(pattern: str, *command: Word) -> None:
    """`command` ends in an output flag. It must exit 1 and leave the folder as it was."""
    kept = write("kept", "before")
    files = set(Path().iterdir())
    for output in ("new", kept):
        message = call(*command, output, status=1).stderr
        assert re.search(pattern, message), f"expected /{pattern}/ in:\n{message}"
        assert set(Path().iterdir()) == files and kept.read_text() == "before", command


def read_signature(model: Path) -> str:
    """The line that declares `forward`."""
    return re.search(r".*func @forward\(.*", model.read_text())[0]
