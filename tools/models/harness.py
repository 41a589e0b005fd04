"""What the checks and the benchmark share: their arguments, the export cache and the table."""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from catalog import MODELS, TRAINED_HERE, Model
from layout import Export, Split
from product import Command, CommandFailed, MinMax, execute

# Here, so that it holds before any peer is imported, and in every child process.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    against: str
    # None for a figure that is only reported.
    passed: bool | None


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


def scratch_folder(export: Export, name: str) -> Path:
    """An empty folder. Its files stay, so that a command that failed can be run again by hand."""
    folder = export.folder / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def first_samples(
    export: Export, count: int, folder: Path, split: Split = "evaluation"
) -> list[Path]:
    """Copies the first samples to files of their own."""
    folder.mkdir(exist_ok=True)
    copies = []
    for path in export.inputs(split):
        copies.append(folder / f"first-{path.name}")
        np.save(copies[-1], np.load(path, mmap_mode="r")[:count])
    return copies


def int8_share(minmax: MinMax, export: Export, calibrated: Path, options: str) -> float:
    """Of the multiply-adds. It is the same for any samples, so one is enough."""
    folder = calibrated.with_name("share")
    report = minmax.compare(
        calibrated, first_samples(export, 1, folder), folder / "r.json", options
    )
    return float(report["model"]["int8_share"])


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(flush=True)


def judge(name: str, against: str, checks: Iterator[Row]) -> bool:
    """Prints a table. A command that fails ends these checks, but not the program."""
    rows: list[Row] = []
    try:
        rows.extend(checks)
    except CommandFailed as failure:
        print(failure, file=sys.stderr)
        rows.append(Row("the remaining checks", "not run", "", False))
    verdicts = {True: "ok", False: "FAILED", None: ""}
    cells = [(row.what, row.ours, row.against, verdicts[row.passed]) for row in rows]
    print_table([(name, "minmax", against, "result"), *cells])
    return all(row.passed is not False for row in rows)
