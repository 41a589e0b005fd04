# RUN: %python-test
"""Shards join into the bytes of one run, and a file fits its own model only."""

import itertools
import json
from pathlib import Path

import numpy as np

from support import cases, tools
from support.graph import Graph


def measure(model: Path, samples: np.ndarray, name: str) -> Path:
    inputs = tools.save_inputs(model, [np.float32(samples)])
    assert tools.call("minmax", "calibrate", model, *inputs, "--stats-file", name).stdout == ""
    return Path(name)


def merge(*files: Path) -> str:
    tools.call("minmax", "merge", *files, "-o", "merged.json")
    return Path("merged.json").read_text()


def quantize(model: Path, stats: Path, status: int = 0) -> str:
    """The module, or the errors."""
    done = tools.call("minmax-opt", model, f"--quantize-minmax=stats-file={stats}", status=status)
    return done.stderr if status else done.stdout


def network(name: str, seed: int, resources: bool = False) -> Path:
    graph = Graph(seed, resources=resources, stats=False, dynamic=True)
    return tools.write(name, cases.residual_network(graph, images[:2]).text())


images = np.random.default_rng(0).normal(size=(13, 3, 11, 9)).astype(np.float32)
net = network("net.mlir", seed=1)
calibrated = tools.calibrate(net, [images], ["--stats-file=whole.json"])
whole = Path("whole.json")
shards = [measure(net, part, f"{i}.json") for i, part in enumerate(np.split(images, [1, 4]))]
for order in itertools.permutations(shards):
    assert merge(*order) == whole.read_text()
assert quantize(net, whole) == tools.call("minmax-opt", calibrated, "--quantize-minmax").stdout

# How the model is stored does not matter, but its weights do.
tools.call("minmax-opt", net, "--emit-bytecode", "-o", "net.mlirbc")
for same in [Path("net.mlirbc"), calibrated, network("blobs.mlir", seed=1, resources=True)]:
    quantize(same, whole)
assert "whole.json:4:" in quantize(network("retrained.mlir", seed=2), whole, status=1)

double = tools.write(
    "double.mlir",
    """func.func @f(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
      %y = arith.addf %x, %x : tensor<1x2xf32>
      return %y : tensor<1x2xf32>
    }""",
)
rows = np.float32([[np.nan, np.nan], [-0.0, 0.1], [0.0, 3e38], [np.inf, np.inf]])
parts = [measure(double, row[None], f"row{i}.json") for i, row in enumerate(rows)]
expected = measure(double, rows, "rows.json").read_text()
for order in itertools.permutations(parts):
    assert merge(*order) == expected
assert json.loads(expected)["tensors"]["f/0/argument"] == {"min": 0, "max": "inf", "nan": True}
# Files that users keep must still fit their models in later releases.
assert json.loads(expected)["model"].startswith("d8600b633a015b05")
assert "argument 0 is NaN in every sample" in quantize(double, parts[0], status=1)
finite = json.loads(merge(*parts[:2]))["tensors"]["f/1/arith.addf"]
assert finite == {"min": 0, "max": float(np.float32(0.2)), "nan": True}

# Keys of a later release are read past, and merging says that it drops them.
later = json.loads(whole.read_text())
later["tensors"]["forward/0/argument"]["histogram"] = [1, 2]
tools.write("later.json", json.dumps(later))
assert quantize(net, Path("later.json")) == quantize(net, whole)
assert '"histogram"' in tools.call("minmax", "merge", "later.json").stderr


def with_count(channels: int, values: int) -> str:
    stats = json.loads(whole.read_text())
    stats["tensors"]["forward/0/argument"] |= {
        "per_channel": {"lowest": [0], "highest": [1], "sums": [1], "rows": channels},
        "value_counts": {"exponent": 1, "zeros": 0, "negative": [], "positive": [values]},
    }
    return json.dumps(stats)


merge(tools.write("counted.json", with_count(1, 1)))
text, kept = whole.read_text(), merge(whole)
for broken, reason in [
    (expected, "another model"),
    (text.replace('"version": 1', '"version": 2'), "later release"),
    (text.replace('"min": -', '"min": 9', 1), "'forward/0/argument'"),
    (with_count(2**63 - 1, 1), "'forward/0/argument'"),
    (with_count(1, 2**63 - 1), "'forward/0/argument'"),
    (text.replace("/0/argument", "/0/other"), "same tensors"),
    (text[:200], "cut-off"),
    ("x 1 0 1", "JSON object"),
]:
    bad = tools.write("bad.json", broken)
    errors = tools.call("minmax", "merge", whole, bad, "-o", "merged.json", status=1).stderr
    assert errors.startswith("bad.json:") and reason in errors, errors
    assert Path("merged.json").read_text() == kept
