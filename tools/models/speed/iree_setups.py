"""IREE's int8 set-up. It has no quantizer, and runs our integer linalg faster than ONNX's int8."""

import importlib.metadata
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from product import Command, MinMax
from speed.case import Case
from speed.minmax_setups import SCHEMES, quantize
from speed.setup import Setup, cached, python_worker

VERSION = importlib.metadata.version("iree-base-compiler")
COMPILE_CPU_SECONDS = 300
HOST_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]
# Not --iree-opt-level=O3: its code is no faster, and a transformer then compiles far longer.
FLAGS = [
    *HOST_FLAGS,
    "--iree-opt-data-tiling",
    "--iree-opt-experimental-early-data-tiling",
    "--iree-global-opt-use-im2col-for-convs",
    "--iree-llvmcpu-stack-allocation-limit=4194304",
]


def compile_module(source: Path, output: Path, flags: Sequence[str]) -> None:
    compiler = Path(sys.executable).with_name("iree-compile")
    command: Command = ["prlimit", f"--cpu={COMPILE_CPU_SECONDS}", compiler, source, *flags]
    result = subprocess.run([*command, "-o", output], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        timed_out = f"status {result.returncode}, with a limit of {COMPILE_CPU_SECONDS} s of CPU"
        raise RuntimeError(result.stderr.partition("error: ")[2] or timed_out)


def setups(case: Case, minmax: MinMax) -> list[Setup]:
    def build(output: Path) -> None:
        # As text, because bytecode would tie IREE to our version of MLIR.
        source = output.with_suffix(".mlir")
        # Splitting outliers would add work that IREE's own users do not give it.
        quantize(case, minmax, "target=linalg split-outliers=false", source)
        compile_module(source, output, FLAGS)
        source.unlink()

    def command(threads: int) -> Command:
        model = cached(case.folder(f"iree-{VERSION}") / "linalg.vmfb", build)
        return python_worker("iree_worker", case, model, threads)

    return [] if case.kind in SCHEMES else [Setup("linalg, data tiling", command)]
