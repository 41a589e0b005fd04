"""Runs a graph and holds its results against NumPy's."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from support import paths, tools
from support.graph import Graph, Tensor


def _find_int8_fault(actual: np.ndarray, expected: Tensor) -> str | None:
    if actual.shape != expected.real.shape:
        return f"the shape is {actual.shape}, not {expected.real.shape}"
    steps, ideal = actual / expected.grid.scale, expected.grid.steps(expected.unrounded)
    if not np.all(np.abs(steps - np.rint(steps)) < 1e-3):
        return f"the values are not on {expected.grid}"
    worst = np.abs(np.rint(steps) - np.rint(ideal)).max()
    if worst > 1 + expected.slack / expected.grid.scale:
        return f"a value is {worst} codes off"
    # That margin is for near ties. A wrong rounding rule would use it everywhere.
    if (share := np.mean(np.abs(steps - ideal) > 0.52)) > 0.02:
        return f"{share:.0%} of the values are not the nearest code"
    return None


def check_int8(name: str, graph: Graph, tosa: bool = False) -> list[np.ndarray]:
    """All paths give the same bits, within one code (per rounding) of the NumPy model."""
    model = tools.write(f"{name}.mlir", graph.text())
    results = paths.run_everywhere(model, graph.inputs, list(graph.results), tosa=tosa)
    faults = [
        f"{label}: {fault}"
        for (label, expected), actual in zip(graph.results.items(), results, strict=True)
        if (fault := _find_int8_fault(actual, expected))
    ]
    assert not faults, "\n".join([str(model), *faults])
    return results


def sqnr(actual: np.ndarray, expected: np.ndarray) -> float:
    """In dB."""
    assert actual.shape == expected.shape, (actual.shape, expected.shape)
    noise = np.sum((actual.astype(np.float64) - expected) ** 2)
    return float(10 * np.log10(np.sum(np.square(expected, dtype=np.float64)) / max(noise, 1e-300)))


def check_near(
    name: str, graph: Graph, codes: float, options: str = "strict=true", tosa: bool = False
) -> list[np.ndarray]:
    """All paths give the same bits, within `codes` steps of the unrounded NumPy model."""
    model = tools.write(f"{name}.mlir", graph.text())
    results = paths.run_everywhere(model, graph.inputs, list(graph.results), options, tosa)
    faults = []
    for (label, expected), actual in zip(graph.results.items(), results, strict=True):
        assert actual.shape == expected.real.shape, label
        ideal = expected.grid.steps(expected.unrounded)
        worst = np.abs(expected.grid.steps(actual) - ideal).max()
        if not worst <= codes:
            faults.append(f"{label}: a value is {worst:.2f} codes off")
    assert not faults, "\n".join([str(model), *faults])
    return results


def count_ops(name: str, target: str, op: str) -> int:
    """In what one of the checks made of the model `name`."""
    return len(re.findall(rf"= {re.escape(op)}\b", Path(f"{name}.{target}.mlir").read_text()))


def check_float(name: str, graph: Graph, flags: Sequence[str] = ()) -> None:
    """The float model gives NumPy's results, up to f32 rounding."""
    model = tools.write(f"{name}.mlir", graph.text())
    results = tools.run(model, graph.inputs, len(graph.results), flags)
    for (label, expected), actual in zip(graph.results.items(), results, strict=True):
        assert actual.shape == expected.real.shape, label
        tolerance = 1e-5 * np.abs(expected.real).max()
        np.testing.assert_allclose(actual, expected.real, rtol=0, atol=tolerance, err_msg=label)
