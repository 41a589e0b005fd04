"""Checks that IREE compiles our `target=linalg` output, and gives the bytes of `minmax run`."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import check
import harness
from harness import Row
from layout import Array
from product import CommandFailed, MinMax
from speed import iree_setups, suites
from speed.case import EVALUATION_SAMPLES, Case
from speed.setup import Unavailable, python_worker
from speed.worker import Worker

FLAGS = {"IREE's defaults": iree_setups.HOST_FLAGS, "data tiling": iree_setups.FLAGS}


def run_in_iree(case: Case, source: Path, flags: Sequence[str]) -> Array:
    compiled = source.with_suffix(".vmfb")
    try:
        iree_setups.compile_module(source, compiled, flags)
        command = python_worker("iree_worker", case, compiled, threads=1)
        with contextlib.closing(Worker(command, case)) as worker:
            return np.concatenate([worker.call(arguments, 1)[1] for arguments in case.inputs()])
    except (RuntimeError, Unavailable) as error:
        raise CommandFailed(f"error: IREE: {error}") from error


def check_case(minmax: MinMax, case: Case) -> Iterator[Row]:
    scratch = harness.scratch_folder(case.export, "iree")
    calibrated, quant = scratch / "calibrated.mlirbc", scratch / "quant.mlirbc"
    # As text, because bytecode would tie IREE to our version of MLIR.
    linalg = scratch / "linalg.mlir"
    minmax.calibrate(case.export.mlir, case.calibration(), calibrated)
    minmax.quantize(calibrated, "target=quant strict=true", quant)
    minmax.quantize(calibrated, "target=linalg strict=true", linalg)
    inputs = harness.first_samples(case.export, EVALUATION_SAMPLES, scratch)
    expected = minmax.run(quant, inputs, scratch / "y.npy")
    for name, flags in FLAGS.items():
        yield check.compare(f"against {name}", expected, partial(run_in_iree, case, linalg, flags))


def main() -> int:
    args = harness.argument_parser(__doc__, ["resnet18"]).parse_args()
    minmax, cases = (
        MinMax(args.bin.resolve()),
        suites.whole_models(args.models, args.work.resolve()),
    )
    against = f"IREE {iree_setups.VERSION}"
    results = [harness.judge(case.name, against, check_case(minmax, case)) for case in cases]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
