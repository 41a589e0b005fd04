"""What the checks and the benchmark share: their arguments, the export cache and the table."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from catalog import MODELS, TRAINED_HERE, Model
from layout import Export, Split
from product import Command, execute

# Here, so that it holds before any peer is imported, and in every child process.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")


def known_model(name: str) -> Model:
    if name not in MODELS:
        raise argparse.ArgumentTypeError(f"expected one of {', '.join(MODELS)}, got {name}")
    return MODELS[name]


def argument_parser(description: str, default: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=Path, required=True, help="holds minmax and minmax-opt")
    parser.add_argument("--work", type=Path, required=True, help="keeps exports between runs")
    parser.add_argument(
        "models",
        nargs="*",
        type=known_model,
        default=[MODELS[name] for name in default],
        metavar="MODEL",
        help=f"any of {', '.join(MODELS)} (default: {', '.join(default)})",
    )
    return parser


def cached_export(model: Model, work: Path, *options: str) -> Export:
    export = Export(work / model.name)
    if not export.reference.exists():
        # In a process of its own, so that PyTorch's threads and memory go when it is done.
        script = Path(__file__).with_name("export.py")
        command: Command = [script, model.source, f"--form={model.form}", *model.options, *options]
        if model.source == TRAINED_HERE:
            command = [script.parents[1] / "demo" / "train.py", "--for-checks"]
        command += [
            f"--calibration-samples={model.calibration_samples}",
            f"--evaluation-samples={model.evaluation_samples}",
        ]
        execute([sys.executable, *command, "-o", export.folder])
    return export


def first_samples(
    export: Export, count: int, folder: Path, split: Split = "evaluation"
) -> list[Path]:
    """Copies the first samples to files of their own."""
    copies = []
    for path in export.inputs(split):
        copies.append(folder / f"first-{path.name}")
        np.save(copies[-1], np.load(path, mmap_mode="r")[:count])
    return copies


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(flush=True)
