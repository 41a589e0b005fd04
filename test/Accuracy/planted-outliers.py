# RUN: %python-test
"""`compare` finds a planted outlier, its advice helps, and `tune` repairs it at little cost."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from support import tools
from support.checks import sqnr
from support.perceptron import Perceptron, compare, find_worst

DEPTH, WIDTH = 12, 32


def plant_channel(net: Perceptron, index: int, x: np.ndarray) -> Path:
    """The float model computes what it did."""
    channel = net.run(x)[index + 1].max(0).argmax()
    net.weights[index][channel] *= 100
    net.weights[index + 1][:, channel] /= 100
    return tools.calibrate(net.write("net.mlir"), [x])


def plant_range(net: Perceptron, index: int, x: np.ndarray) -> Path:
    model = tools.calibrate(net.write("net.mlir"), [x], ["--stats-file=stats.json"])
    stats = json.loads(Path("stats.json").read_text())
    relus = [key for key in stats["tensors"] if key.endswith("generic")]
    stats["tensors"][relus[index]]["max"] *= 60
    tools.write("stats.json", json.dumps(stats))
    return model


def check(seed: int, plant: Callable[..., Path]) -> None:
    random = np.random.default_rng(seed)
    net = Perceptron.random(random, *[WIDTH] * (DEPTH + 1))
    known, x, unseen = random.normal(size=(3, 200, WIDTH)).astype(np.float32)
    expected = net.run(unseen)[-1]

    def measure(model: Path, options: str) -> float:
        (y,) = tools.run(tools.quantize(model, "quant", options), [unseen])
        return sqnr(y, expected)

    clean = measure(tools.calibrate(net.write("net.mlir"), [known]), "plain-minmax")
    index = int(random.integers(DEPTH - 1))
    model = plant(net, index, known)
    given = "plain-minmax" + (" stats-file=stats.json" if plant is plant_range else "")
    assert measure(model, "") > clean - 1
    assert measure(model, given) < clean - 10

    report = compare(model, [x], f"--quantize={given}")
    worst = find_worst(report)
    assert worst["name"] == net.names[index], (seed, index, report["printed"])
    source = net.names[index] if plant is plant_channel else None
    assert report["model"].get("outliers_from") == source
    assert f" 1. {worst['name']} " in report["printed"]
    tools.write("advice.json", json.dumps({"version": 1, "rules": worst["remedies"][0]}))
    assert measure(model, f"{given} recipe=advice.json") > clean - 3, (seed, worst["remedies"])

    flags = [*tools.save_inputs(model, [x]), f"--quantize={given}", f"--min-sqnr={clean - 2}"]
    tools.call("minmax", "tune", model, *flags, "-o", "recipe.json")
    assert measure(model, f"{given} recipe=recipe.json") > clean - 3
    tuned = compare(model, [x], f"--quantize={given} recipe=recipe.json", flags[-1])
    assert tuned["model"]["int8_share"] > 0.9


for seed, plant in enumerate([plant_channel, plant_range] * 2):
    check(seed, plant)
