"""Exports layers with random weights and samples, in the layout of export.py."""

import numpy as np
import torch

import frontend
from layout import Export
from speed.layers import Layer

SAMPLES = 8


class MatMul(torch.nn.Module):
    def forward(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        return left @ right


def module_of(layer: Layer) -> torch.nn.Module:
    if layer.kind == "matmul":
        return MatMul()
    if layer.kind == "linear":
        return torch.nn.Linear(layer.shapes[0][-1], layer.outputs)
    inputs = layer.shapes[0][0]
    outputs, groups = (inputs, inputs) if layer.kind == "depthwise" else (layer.outputs, 1)
    convolution = torch.nn.Conv2d(
        inputs, outputs, layer.kernel, layer.stride, (layer.kernel - 1) // 2, groups=groups
    )
    return torch.nn.Sequential(convolution, torch.nn.ReLU())


def write(layer: Layer, export: Export) -> None:
    torch.manual_seed(0)
    module = module_of(layer).eval().requires_grad_(False)
    # Bell-shaped, as trained weights are, and off centre, so that every input has a zero point.
    for weights in module.parameters():
        weights.normal_(std=0.05)
    calibration, evaluation = (
        [torch.randn(SAMPLES, *shape) + 1 for shape in layer.shapes] for _ in range(2)
    )
    export.folder.mkdir(parents=True, exist_ok=True)
    for argument in range(len(layer.shapes)):
        np.save(export.input("calibration", argument), calibration[argument].numpy())
        np.save(export.input("evaluation", argument), evaluation[argument].numpy())
    program = frontend.trace(module, [samples[:1] for samples in evaluation])
    torch.onnx.export(program, f=export.onnx, external_data=False, verbose=False)
    frontend.write_mlir(program, export.mlir)
    np.save(export.reference, module(*evaluation).numpy())
