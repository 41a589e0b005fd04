"""Times the tools themselves: from float to int8, and from int8 to a first result."""

import os
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import float_scan
import harness
import peer
from catalog import Model
from layout import Export
from product import Command, MinMax, execute

OURS = "calibrate + quantize"
THEIRS = "ONNX Runtime quantize_static"


def wall_and_cpu(step: Callable[[], object]) -> tuple[float, float]:
    start = os.times()
    step()
    *cpu, wall = (after - before for after, before in zip(os.times(), start, strict=True))
    return wall, sum(cpu)


def peak_bytes(command: Command, scratch: Path) -> int:
    # Not wait4: a child's peak starts at its parent's, and this process is large.
    report = scratch / "time.txt"
    execute(["time", "--format=%M", f"--output={report}", *command])
    return 1024 * int(report.read_text())


def measure(minmax: MinMax, model: Model, export: Export, rounds: int) -> dict[str, object]:
    """Prints and returns the figures. Both quantizers may use every core."""
    samples = export.inputs("calibration")
    setup = peer.Setup.MATMUL_OPERANDS if model.transformer else peer.Setup.DEFAULT_OPS
    with tempfile.TemporaryDirectory(dir=export.folder) as folder:
        scratch = Path(folder)
        calibrated, quantized = scratch / "calibrated.mlirbc", scratch / "quant.mlirbc"
        prepared, empty = scratch / "prepared.onnx", scratch / "empty.mlir"
        peer.preprocess(export.onnx, prepared)
        first = harness.first_samples(export, 1, scratch)

        def ours() -> None:
            minmax.calibrate(export.mlir, samples, calibrated)
            minmax.quantize(calibrated, "target=quant", quantized)

        steps: dict[str, Callable[[], object]] = {
            OURS: ours,
            THEIRS: lambda: peer.quantize(prepared, samples, peer.FAST, setup, scratch / "q.onnx"),
            "int8 file to first result": lambda: minmax.run(quantized, first, scratch / "y.npy"),
        }
        turns = [{name: wall_and_cpu(step) for name, step in steps.items()} for _ in range(rounds)]

        empty.write_text("module {}\n")
        # Without the pass, which refuses a module that has no stats.
        floor = peak_bytes([minmax.bin / "minmax-opt", empty, "-o", os.devnull], scratch)
        peak = peak_bytes(minmax.quantize_command(calibrated, "", quantized), scratch) - floor

    seconds = {name: np.median([turn[name] for turn in turns], axis=0).tolist() for name in steps}
    speedup = statistics.median(turn[THEIRS][0] / turn[OURS][0] for turn in turns)
    weights = float_scan.float_weight_bytes(float_scan.read_operations(export.mlir))
    count = len(np.load(samples[0], mmap_mode="r"))
    harness.print_table(
        [
            (f"{model.name}, {count} samples", "figure"),
            *((name, f"{wall:.2f} s, {cpu:.2f} s of CPU") for name, (wall, cpu) in seconds.items()),
            ("speed-up over quantize_static", f"{speedup:.2f}"),
            ("the pass's peak memory above an empty run", f"{peak / 1e6:.1f} MB"),
            ("that memory / the float weights", f"{peak / weights:.2f}"),
        ]
    )
    return {
        "model": model.name,
        "samples": count,
        "wall_and_cpu_seconds": seconds,
        "speedup": speedup,
        "pass_peak_bytes": peak,
        "float_weight_bytes": weights,
    }
