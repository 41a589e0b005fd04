"""Times minmax beside ONNX Runtime. It reports and never judges. Needs GNU time."""

import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import float_scan
import harness
import peer
from layout import Export
from product import Command, MinMax, execute

ROUNDS = 5
REPEAT = 20
OURS = "minmax int8"

# Wall and CPU seconds by step. Both tools may use several threads to calibrate.
Timings = dict[str, tuple[float, float]]


@contextmanager
def timed(timings: Timings, step: str) -> Iterator[None]:
    start = os.times()
    yield
    user, system, child_user, child_system, wall = (
        after - before for after, before in zip(os.times(), start, strict=True)
    )
    timings[step] = (wall, user + system + child_user + child_system)


def wall_and_peak(command: Command, scratch: Path) -> tuple[float, int]:
    """Seconds and peak resident bytes."""
    # Not wait4: a child's peak starts at its parent's, and this process is large.
    report = scratch / "time.txt"
    execute(["time", "--format=%e %M", f"--output={report}", *command])
    seconds, kibibytes = report.read_text().split()
    return float(seconds), int(kibibytes) * 1024


def bench_preparation(minmax: MinMax, export: Export, setup: peer.Setup, scratch: Path) -> None:
    """Also leaves in `scratch` the models that the other benchmarks use."""
    samples = export.inputs("calibration")
    prepared = scratch / "prepared.onnx"
    peer.preprocess(export.onnx, prepared)
    peer.quantize(prepared, samples, peer.FAST, setup, scratch / "fast.onnx")

    ours = "minmax calibrate + quantize"
    timings: Timings = {}
    with timed(timings, ours):
        minmax.calibrate(export.mlir, samples, scratch / "calibrated.mlir")
        minmax.quantize(scratch / "calibrated.mlir", "target=quant", scratch / "quant.mlir")
    with timed(timings, "ONNX Runtime quantize_static"):
        peer.quantize(prepared, samples, peer.EXACT, setup, scratch / "exact.onnx")

    rows = [
        (step, f"{wall:.2f}", f"{cpu:.2f}", f"{wall / timings[ours][0]:.2f}")
        for step, (wall, cpu) in timings.items()
    ]
    harness.print_table([("float to int8", "wall s", "CPU s", "wall / ours"), *rows])


def bench_pass(minmax: MinMax, export: Export, scratch: Path) -> None:
    def measure(command: Command) -> tuple[float, int]:
        seconds, peaks = zip(*(wall_and_peak(command, scratch) for _ in range(ROUNDS)), strict=True)
        return statistics.median(seconds), max(peaks)

    empty, output = scratch / "empty.mlir", scratch / "linalg.mlir"
    empty.write_text("module {}\n")
    # Without the pass, which refuses a module that has no stats.
    _, floor = measure([minmax.bin / "minmax-opt", empty, "-o", output])
    seconds, peak = measure(minmax.quantize_command(scratch / "calibrated.mlir", "", output))
    weights = float_scan.float_weight_bytes(float_scan.read_operations(export.mlir))
    harness.print_table(
        [
            ("minmax-opt --quantize-minmax", "figure"),
            ("wall time", f"{seconds:.2f} s"),
            ("peak RSS above an empty module's", f"{(peak - floor) / 1e6:.1f} MB"),
            ("float weights", f"{weights / 1e6:.1f} MB"),
            ("that RSS / weights", f"{(peak - floor) / weights:.2f}"),
        ]
    )


def bench_latency(minmax: MinMax, export: Export, scratch: Path) -> None:
    sample = harness.first_samples(export, 1, scratch)

    def ours(model: Path) -> Callable[[], float]:
        return partial(minmax.latency_ms, model, sample, scratch / "output.npy", REPEAT)

    def theirs(model: Path) -> Callable[[], float]:
        return partial(peer.Session(model).latency_ms, sample, REPEAT)

    runners = {
        OURS: ours(scratch / "quant.mlir"),
        "minmax f32": ours(export.mlir),
        "ONNX Runtime f32": theirs(export.onnx),
        "ONNX Runtime u8 x u8 (exact)": theirs(scratch / "exact.onnx"),
        "ONNX Runtime u8 x s8 (fast)": theirs(scratch / "fast.onnx"),
    }
    # Interleaved, so that a noisy moment falls on every runner alike.
    rounds = [{name: run() for name, run in runners.items()} for _ in range(ROUNDS)]

    rows = [("latency, one thread", "median ms", "range of rounds", f"time / {OURS}")]
    for name in runners:
        times = [one[name] for one in rounds]
        ratio = statistics.median(one[name] / one[OURS] for one in rounds)
        spread = f"{min(times):.2f} to {max(times):.2f}"
        rows.append((name, f"{statistics.median(times):.2f}", spread, f"{ratio:.2f}"))
    harness.print_table(rows)


def main() -> None:
    args = harness.argument_parser(__doc__, ["resnet18"]).parse_args()
    minmax = MinMax(args.bin.resolve())
    for model in args.models:
        export = harness.cached_export(model, args.work)
        scratch = export.folder / "bench"
        scratch.mkdir(exist_ok=True)
        print(f"{model.name}\n", flush=True)
        setup = peer.Setup.MATMUL_OPERANDS if model.transformer else peer.Setup.DEFAULT_OPS
        bench_preparation(minmax, export, setup, scratch)
        bench_pass(minmax, export, scratch)
        bench_latency(minmax, export, scratch)


if __name__ == "__main__":
    main()
