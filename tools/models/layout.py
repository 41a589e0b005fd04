"""Names the files of an exported model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from numpy.typing import NDArray

Array = NDArray[Any]
Split = Literal["calibration", "evaluation"]
# How a model reaches MLIR: as linalg, as TOSA, or as linalg by way of ONNX.
Form = Literal["linalg", "tosa", "onnx"]


@dataclass(frozen=True)
class Export:
    folder: Path

    @property
    def mlir(self) -> Path:
        return self.folder / "model.mlir"

    @property
    def onnx(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def reference(self) -> Path:
        """PyTorch's outputs on the evaluation samples. Written last, so it marks a whole export."""
        return self.folder / "reference.npy"

    @property
    def labels(self) -> Path:
        """The class of each evaluation sample, if the samples have one."""
        return self.folder / "labels.npy"

    @property
    def peer(self) -> Path:
        """The folder that keeps the peer's outputs on the evaluation samples."""
        return self.folder / "peer"

    def input(self, split: Split, argument: int) -> Path:
        return self.folder / f"{split}-{argument}.npy"

    def inputs(self, split: Split) -> list[Path]:
        """One file per argument, in order, with the samples joined along the first axis."""
        return sorted(self.folder.glob(f"{split}-[0-9].npy"))
