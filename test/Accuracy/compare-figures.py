# RUN: %python-test
"""Each figure of `minmax compare` is what NumPy computes from its definition."""

import numpy as np

from support import tools
from support.checks import sqnr
from support.perceptron import Perceptron, compare
from support.reference import Grid, snap_weights

random = np.random.default_rng(1)
net = Perceptron.random(random, 24, 64, 48, 10)
known = random.normal(size=(400, 24)).astype(np.float32)
model = tools.calibrate(net.write("net.mlir", "batch"), [known])
grids = [Grid.of(t.min(), t.max()) for t in net.run(known)]


def near(found: float, expected: float, tolerance: float) -> None:
    assert abs(found - expected) <= tolerance, (found, expected)


def check_port(port: dict, values: np.ndarray, grid: Grid) -> None:
    near(port["scale"], grid.scale, 1e-5 * grid.scale)
    assert (port["type"], port["zero_point"], port["levels"]) == ("i8", grid.zero_point, 256)
    near(port["levels_used"], len(np.unique(grid.snap(values))), 1)
    beyond = np.abs(values - grid.snap(values)) > 0.51 * grid.scale
    near(port["saturated"], beyond.mean(), 1.1 / values.size)
    peak, (low, high) = np.abs(values).max(), np.percentile(values, [25, 75])
    near(port["std"], peak / values.std(), 1e-3)
    near(port["quantile"] * (high - low) / (2 * peak / 254), 1, 0.01)
    near(port["kurtosis"], (((values - values.mean()) / values.std()) ** 4).mean() - 3, 1e-3)
    counts = np.histogram(values, len(port["histogram"]))[0]
    assert np.abs(np.cumsum(port["histogram"] - counts)).max() < 0.01 * values.size
    np.testing.assert_allclose(port["channels"]["highest"], values.max(0).clip(0), rtol=0.01)
    np.testing.assert_allclose(port["channels"]["lowest"], values.min(0).clip(None, 0), rtol=0.01)


def check(x: np.ndarray) -> dict:
    real = net.run(x)
    labels = np.where(random.random(len(x)) < 0.7, real[-1].argmax(1), 0)
    np.save("labels.npy", labels)
    # Few enough batches that all of them rank the layers.
    report = compare(
        model, [x], "--labels=labels.npy", "--batch-size=50", "--quantize=plain-minmax"
    )
    assert [layer["name"] for layer in report["layers"]] == net.names

    handed, effects = real[0], []
    for index, layer in enumerate(report["layers"]):
        weights, expected = net.weights[index], real[index + 1]
        ideal = net.activate(index, handed @ weights.T)
        sums = grids[index].snap(handed) @ snap_weights(weights).T
        handed = grids[index + 1].snap(net.activate(index, sums))
        near(layer["own_sqnr_db"], sqnr(handed, ideal), 0.05)
        near(layer["total_sqnr_db"], sqnr(handed, expected), 0.05)
        near(min(layer["inherited_sqnr_db"], 100), sqnr(ideal, expected) if index else 100, 0.05)
        effects.append(sqnr(net.run(expected + handed - ideal, index + 1)[-1], real[-1]))
        near(layer["alone_sqnr_db"], effects[-1], 0.05)
        assert layer["multiply_adds"] == weights.size
        check_port(layer["inputs"][0], real[index], grids[index])
        check_port(layer["output"], expected, grids[index + 1])
    assert [layer["rank"] - 1 for layer in report["layers"]] == [*np.argsort(np.argsort(effects))]

    (y,) = tools.run(tools.quantize(model, "quant", "plain-minmax"), [x])
    whole = report["model"]
    near(whole["sqnr_db"], sqnr(y, real[-1]), 0.01)
    cosine = np.vdot(y, real[-1]) / np.linalg.norm(y.astype(float)) / np.linalg.norm(real[-1])
    near(whole["cosine"], cosine, 1e-6)
    near(whole["top1_agreement"], np.mean(y.argmax(1) == real[-1].argmax(1)), 1e-6)
    near(whole["quantized"]["accuracy"], np.mean(y.argmax(1) == labels), 1e-6)
    near(whole["float"]["accuracy"], np.mean(real[-1].argmax(1) == labels), 1e-6)
    weights = sum(w.size for w in net.weights)
    near(whole["float"]["size_bytes"] / weights, 4, 0.1)
    near(whole["quantized"]["size_bytes"] / weights, 1.1, 0.1)
    assert whole["int8_share"] == 1 and whole["quantized"]["latency_ms"] > 0
    return report


assert all(layer["output"]["saturated"] == 0 for layer in check(known)["layers"])
drifted = check(2.5 * known[::-1][:300])
assert all(layer["output"]["saturated"] > 0.005 for layer in drifted["layers"])
assert "saturates: calibration saw no such values" in drifted["printed"]

reached = compare(model, [known])["model"]["sqnr_db"]
command = ["minmax", "compare", model, *tools.save_inputs(model, [known])]
tools.call(*command, f"--min-sqnr={reached - 0.1}")
assert (
    "under the --min-sqnr" in tools.call(*command, f"--min-sqnr={reached + 0.1}", status=1).stderr
)

tools.write("r.json", '{"version": 1, "rules": [{"name": "dense1", "float": true}]}')
mixed = compare(model, [known], "--quantize=recipe=r.json")
assert mixed["layers"][1]["why_float"] == "the options or the recipe say so"
assert mixed["layers"][1]["error_share"] == 0
sizes = [w.size for w in net.weights]
near(mixed["model"]["int8_share"], 1 - sizes[1] / sum(sizes), 1e-5)
