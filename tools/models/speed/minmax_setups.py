"""Our one set-up for each kind of case, compiled and called from a plain C program."""

import os
import re
import shutil
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from product import Command, MinMax, execute
from speed.case import DECODING_GROUP, Case, Kind
from speed.setup import Setup, cached

WORKER = Path(__file__).with_name("minmax_worker.c")
# Each is the scheme of its peer. They need no stats.
SCHEMES = {
    Kind.DYNAMIC: ("dynamic", "dynamic=true"),
    Kind.DECODING: (
        "4-bit groups",
        "weight-type=i4 weight-granularity=group dynamic=true activation-granularity=group"
        f" activation-symmetric=true group-size={DECODING_GROUP}",
    ),
}


def folder(case: Case, minmax: MinMax) -> Path:
    """One for this build of the tools. Those of earlier builds are removed."""
    tools = (minmax.bin / name for name in ("minmax", "minmax-opt"))
    stamp = zlib.crc32(b"".join(path.read_bytes() for path in tools))
    current = case.folder(f"minmax-{stamp:08x}")
    for stale in set(current.parent.glob("minmax-*")) - {current}:
        shutil.rmtree(stale)
    return current


def call_header(case: Case, model_header: Path) -> str:
    """Adapts the model's function, which takes a size for each axis that is left open."""
    arguments, result = case.inputs()[0], case.reference()[0]
    parameters = re.findall(r"model_run\(([^)]*)\)", model_header.read_text())[0]
    words = []
    for parameter in parameters.split(",")[1:]:
        port, index, axis = re.findall(r"(input|output)(\d+)(?:_size(\d+))?", parameter)[0]
        if port == "input":
            words.append(str(arguments[int(index)].shape[int(axis)]) if axis else f"in[{index}]")
        elif axis:
            words.append("&(int64_t){0}")
        else:
            words.append("(const float **)out" if "**" in parameter else "*out")
    return f"""#include "{model_header.name}"
static const size_t inputBytes[] = {{{", ".join(str(array.nbytes) for array in arguments)}}};
static const size_t outputBytes = {result.nbytes};
static const char *call(void *workspace, void **in, float **out) {{
  return model_run(workspace, {", ".join(words)});
}}
"""


def quantize(case: Case, minmax: MinMax, options: str, output: Path) -> None:
    calibrated = output.with_name("calibrated.mlirbc")
    minmax.calibrate(case.export.mlir, case.calibration(), calibrated)
    minmax.quantize(calibrated, options, output)
    calibrated.unlink()


def compiled(
    case: Case, minmax: MinMax, name: str, cache: Path, build: Callable[[Path], object]
) -> Setup:
    """`build` writes the quantized module."""

    def command(threads: int) -> Command:
        quantized = cached(cache / "quant.mlirbc", build)
        library = cached(
            cache / f"threads{threads}.so", partial(minmax.compile, quantized, threads)
        )

        def link(output: Path) -> None:
            header = output.with_name("call.h")
            header.write_text(call_header(case, library.with_suffix(".h")))
            compiler = os.environ.get("CC") or shutil.which("cc") or "clang-22"
            includes = [f"-I{header.parent}", f"-I{cache}"]
            execute([compiler, "-O2", *includes, WORKER, library, "-o", output])
            header.unlink()

        return [cached(cache / f"threads{threads}-batch{case.batch}", link)]

    return Setup(name, command)


def setups(case: Case, minmax: MinMax) -> list[Setup]:
    name, options = SCHEMES.get(case.kind, ("default", ""))
    cache = folder(case, minmax) / name.replace(" ", "-")
    cache.mkdir(exist_ok=True)
    build = partial(quantize, case, minmax)
    if options:
        build = partial(minmax.quantize, case.export.mlir)
    return [compiled(case, minmax, name, cache, partial(build, f"target=quant {options}"))]
