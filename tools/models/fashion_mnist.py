"""Reads Fashion-MNIST, by Han Xiao, Kashif Rasul and Roland Vollgraf (Zalando Research, MIT)."""

import gzip
from pathlib import Path
from typing import Literal

import numpy as np

from layout import Array

FOLDER = Path("/usr/share/datasets/fashion-mnist")
CLASSES = 10


def read_idx(path: Path, rank: int) -> Array:
    """An IDX file is a magic number, one 32-bit extent per axis, then the bytes."""
    if not path.exists():
        raise SystemExit(f"error: expected {path}; Debian's dataset-fashion-mnist has it")
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=4 + 4 * rank)


def read(split: Literal["train", "t10k"], folder: Path = FOLDER) -> tuple[Array, Array]:
    """The images, as 28 x 28 bytes each, and their labels."""
    pixels = read_idx(folder / f"{split}-images-idx3-ubyte.gz", rank=3).reshape(-1, 28, 28)
    return pixels, read_idx(folder / f"{split}-labels-idx1-ubyte.gz", rank=1)
