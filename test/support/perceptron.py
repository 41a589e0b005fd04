"""A stack of named dense layers, and calls of `minmax compare` on it."""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support import tools
from support.function import Function


@dataclass
class Perceptron:
    """Each weight is (outputs, inputs). A ReLU follows each layer but the last."""

    weights: list[np.ndarray]
    names: list[str]

    @staticmethod
    def random(random: np.random.Generator, *widths: int) -> "Perceptron":
        weights = [
            (random.normal(size=(after, before)) * np.sqrt(2 / before)).astype(np.float32)
            for before, after in itertools.pairwise(widths)
        ]
        return Perceptron(weights, [f"dense{index}" for index in range(len(weights))])

    def activate(self, index: int, sums: np.ndarray) -> np.ndarray:
        return sums if index == len(self.weights) - 1 else np.maximum(sums, 0)

    def run(self, x: np.ndarray, first: int = 0) -> list[np.ndarray]:
        """The input of layer `first`, and the output of each from there on, in float64."""
        tensors = [x.astype(np.float64)]
        for index in range(first, len(self.weights)):
            tensors.append(self.activate(index, tensors[-1] @ self.weights[index].T))
        return tensors

    def write(self, name: str, batch: int | str = 1) -> Path:
        f = Function(stats=False)
        x = f.argument((batch, self.weights[0].shape[1]), None)
        for index, (weights, label) in enumerate(zip(self.weights, self.names, strict=True)):
            shape = (batch, len(weights))
            x = f.named("matmul", [x, f.constant(weights.T)], f.fill(shape, 0), None)
            spelled = "".join(f"\\{byte:02X}" for byte in label.encode())
            f.lines[-1] += f' loc("{spelled}")'
            if index < len(self.weights) - 1:
                body = f"%r = arith.maximumf %a, {f.scalar(0)} : f32"
                x = f.pointwise(shape, [(x, [0, 1])], body, None)
        return tools.write(name, f.text([x]))


def compare(model: Path, inputs: list[np.ndarray], *flags: tools.Word) -> dict:
    """The JSON, with what was printed as `printed`."""
    flags = (*tools.save_inputs(model, inputs), "--json=compared.json", *flags)
    printed = tools.call("minmax", "compare", model, *flags).stdout
    return {**json.loads(Path("compared.json").read_text()), "printed": printed}


def find_worst(report: dict) -> dict:
    return min(report["layers"], key=lambda layer: layer["rank"])
