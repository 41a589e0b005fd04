"""Turns a PyTorch module into linalg on tensors, through torch-mlir."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch_mlir import fx


def trace(
    module: torch.nn.Module, sample: Sequence[torch.Tensor], *, dynamic_batch: bool = False
) -> torch.export.ExportedProgram:
    """Captures the module's graph. `sample` holds a batch of one for each argument."""
    # torch-mlir looks buffers up in the state dict, which omits the non-persistent ones.
    for child in module.modules():
        for name, buffer in list(child.named_buffers(recurse=False)):
            child.register_buffer(name, buffer, persistent=True)

    if not dynamic_batch:
        return torch.export.export(module, tuple(sample))
    # torch.export takes an extent of one for a constant, so show it two.
    pair = tuple(torch.cat([argument, argument]) for argument in sample)
    batch = torch.export.Dim("batch")
    return torch.export.export(module, pair, dynamic_shapes=[{0: batch} for _ in pair])


def write_mlir(program: torch.export.ExportedProgram, path: Path) -> None:
    """Writes the program as the function `forward`, weights included."""
    module = fx.export_and_import(program, output_type="linalg-on-tensors", func_name="forward")
    path.write_text(module.operation.get_asm())
