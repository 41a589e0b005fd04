"""One model at one batch size, with the samples that every engine gets."""

import enum
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import harness
from layout import Array, Export

CALIBRATION_SAMPLES = 32
EVALUATION_SAMPLES = 16
DECODING_GROUP = 32


class Kind(enum.Enum):
    """Decides which of a peer's set-ups are worth trying."""

    CONVOLUTIONS = enum.auto()
    TRANSFORMER = enum.auto()
    MATMUL = enum.auto()
    # These pit one scheme against the same in ONNX Runtime.
    DYNAMIC = enum.auto()
    DECODING = enum.auto()


@dataclass(frozen=True)
class Case:
    name: str
    export: Export
    kind: Kind
    # More than one needs an export whose batch size is open.
    batch: int = 1
    # Whether a peer may fix that size when it loads the model.
    batch_known: bool = False

    def folder(self, name: str) -> Path:
        """A folder of the cache, which a new export clears."""
        path = self.export.peer / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def calibration(self) -> list[Path]:
        folder = self.folder("samples")
        return harness.first_samples(self.export, CALIBRATION_SAMPLES, folder, "calibration")

    def batches(self, path: Path) -> list[Array]:
        """Cuts a file of evaluation samples into whole batches."""
        samples = np.load(path, mmap_mode="r")[:EVALUATION_SAMPLES]
        starts = range(0, len(samples) - self.batch + 1, self.batch)
        return [samples[start : start + self.batch] for start in starts]

    def inputs(self) -> list[tuple[Array, ...]]:
        """The arguments of each call."""
        return list(zip(*map(self.batches, self.export.inputs("evaluation")), strict=True))

    def reference(self) -> list[Array]:
        """PyTorch's result for each call."""
        return self.batches(self.export.reference)
