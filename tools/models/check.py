"""Checks that real models come out integer, accurate, and the same on both paths."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import float_scan
import harness
import peer
from layout import Array, Export
from product import MinMax

SQNR_MARGIN_DB = 0.5
# The portable path takes seconds a sample.
PORTABLE_SAMPLES = 4


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    against: str
    # None for a figure that is only reported.
    passed: bool | None


def sqnr_db(reference: Array, output: Array) -> float:
    signal = reference.astype(np.float64)
    return float(20 * np.log10(np.linalg.norm(signal) / np.linalg.norm(signal - output)))


def top1_agreement(reference: Array, output: Array) -> float:
    return float(np.mean(reference.argmax(-1) == output.argmax(-1)))


def check_integer(original: Path, quantized: Path) -> Iterator[Row]:
    before, after = float_scan.read_operations(original), float_scan.read_operations(quantized)
    for what, measure in [
        ("float convolutions and matmuls", float_scan.float_contractions),
        ("bytes of float weights", float_scan.float_weight_bytes),
    ]:
        had, left = measure(before), measure(after)
        # A scan that finds nothing in the float model is blind, and proves nothing.
        yield Row(what, f"{left:,}", f"{had:,} before", had > 0 and left == 0)


def check_accuracy(export: Export, ours: Array, scratch: Path) -> Iterator[Row]:
    reference = np.load(export.reference)
    if ours.shape != reference.shape:
        yield Row("output shape", str(ours.shape), f"{reference.shape} PyTorch", False)
        return

    prepared, exact = scratch / "prepared.onnx", scratch / "exact.onnx"
    peer.preprocess(export.onnx, prepared)
    peer.quantize(prepared, export.inputs("calibration"), peer.EXACT, exact)
    theirs = peer.Session(exact).run(export.inputs("evaluation"))

    our_db, their_db = sqnr_db(reference, ours), sqnr_db(reference, theirs)
    yield Row(
        f"SQNR against float, {len(reference)} samples",
        f"{our_db:.2f} dB",
        f"{their_db:.2f} dB ONNX Runtime u8 x u8",
        our_db >= their_db - SQNR_MARGIN_DB,
    )
    yield Row(
        "top-1 agreement with float",
        f"{top1_agreement(reference, ours):.1%}",
        f"{top1_agreement(reference, theirs):.1%} ONNX Runtime u8 x u8",
        None,
    )


def check_paths_agree(tuned: Array, portable: Array) -> Row:
    return Row(
        f"tuned against portable, {len(portable)} samples",
        f"{np.count_nonzero(tuned != portable):,} differ",
        f"of {portable.size:,} values",
        tuned.tobytes() == portable.tobytes(),
    )


def check_model(minmax: MinMax, export: Export, scratch: Path) -> Iterator[Row]:
    calibrated, quant, linalg = (scratch / f"{n}.mlir" for n in ("calibrated", "quant", "linalg"))
    minmax.calibrate(export.mlir, export.inputs("calibration"), calibrated)
    minmax.quantize(calibrated, "target=quant strict=true", quant)
    minmax.quantize(calibrated, "strict=true", linalg)
    yield from check_integer(export.mlir, linalg)

    tuned = minmax.run(quant, export.inputs("evaluation"), scratch / "tuned.npy")
    yield from check_accuracy(export, tuned, scratch)

    few = harness.first_samples(export, PORTABLE_SAMPLES, scratch)
    portable = minmax.run(linalg, few, scratch / "portable.npy")
    yield check_paths_agree(tuned[:PORTABLE_SAMPLES], portable)


def main() -> int:
    args = harness.argument_parser(__doc__).parse_args()
    verdicts = {True: "ok", False: "FAILED", None: ""}
    failed = False
    for model in args.models:
        export = harness.cached_export(model, args.work)
        # The files stay, so that a command that failed can be run again by hand.
        scratch = export.folder / "check"
        scratch.mkdir(exist_ok=True)
        rows = list(check_model(MinMax(args.bin.resolve()), export, scratch))
        cells = [(row.what, row.ours, row.against, verdicts[row.passed]) for row in rows]
        harness.print_table([(model, "minmax", "against", "result"), *cells])
        failed |= any(row.passed is False for row in rows)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
