"""What the checks and the benchmark share: their arguments, the export cache and the table."""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from layout import Export


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=Path, required=True, help="holds minmax and minmax-opt")
    parser.add_argument("--work", type=Path, required=True, help="keeps exports between runs")
    parser.add_argument(
        "models",
        nargs="*",
        default=["timm/resnet18.a1_in1k"],
        metavar="MODEL",
        help="names as export.py takes them (default: %(default)s)",
    )
    return parser


def cached_export(model: str, work: Path) -> Export:
    export = Export(work / model.replace("/", "--"))
    if not export.reference.exists():
        # In a process of its own, so that PyTorch's threads and memory go when it is done.
        script = Path(__file__).with_name("export.py")
        subprocess.run([sys.executable, script, model, "-o", export.folder], check=True)
    return export


def first_samples(export: Export, count: int, folder: Path) -> list[Path]:
    """Copies the first evaluation samples to files of their own."""
    copies = []
    for path in export.inputs("evaluation"):
        copies.append(folder / f"first-{path.name}")
        np.save(copies[-1], np.load(path, mmap_mode="r")[:count])
    return copies


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(flush=True)
