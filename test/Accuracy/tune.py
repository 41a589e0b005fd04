# RUN: %python-test
"""`minmax tune` meets its goal on samples that did not steer it, or says that it cannot."""

import json
import re
from pathlib import Path

import numpy as np

from support import tools
from support.checks import sqnr
from support.perceptron import Perceptron, compare

random = np.random.default_rng(3)
net = Perceptron.random(random, 32, 64, 64, 64, 64, 10)
x = random.normal(size=(600, 32)).astype(np.float32)
model = tools.calibrate(net.write("net.mlir"), [x])
expected = net.run(x)[-1]
np.save("labels.npy", expected.argmax(1))
start = compare(model, [x])["model"]["sqnr_db"]
command = ["minmax", "tune", model, *tools.save_inputs(model, [x])]


def tune(*flags: str) -> tuple[list[dict], np.ndarray]:
    tools.call(*command, *flags, "-o", "recipe.json")
    (y,) = tools.run(tools.quantize(model, "quant", "recipe=recipe.json"), [x])
    return json.loads(Path("recipe.json").read_text())["rules"], y


assert tune(f"--min-sqnr={start - 1}")[0] == []

rules, y = tune(f"--min-sqnr={start + 2}")
assert min(sqnr(y[half::2], expected[half::2]) for half in (0, 1)) >= start + 2
assert sum(rule.get("float", False) for rule in rules) < len(net.weights)
assert rules == tune(f"--min-sqnr={start + 2}", "--threads=1")[0]

# A trial compiles only the kernels that it changes.
log = tools.call(*command, f"--min-sqnr={start + 2}").stderr
compiled, reuses = map(int, re.search(r"compiled (\d+) kernels.* (\d+) times", log).groups())
assert reuses > compiled / 2 > 0

# The recipe holds the options that the search started from.
rules, y = tune("--quantize=weight-type=i4", "--labels=labels.npy", "--max-drop=4")
assert rules[0] == {"weight-type": "i4"} and len(rules) > 1
assert np.mean(y.argmax(1) != expected.argmax(1)) <= 0.04

# A bound on the drop must hold, also where noisy labels let the quantized model gain.
labels = np.where(random.random(len(x)) < 0.8, expected.argmax(1), expected.argsort(1)[:, -2])
np.save("noisy.npy", labels)
flags = ["--quantize=weight-type=i5", "--labels=noisy.npy", "--max-drop=12"]
log = tools.call(*command, *flags, "-o", "recipe.json").stderr
bound = float(re.search(r"at most (\S+) points on 300 held-out samples", log)[1])
(y,) = tools.run(tools.quantize(model, "quant", "recipe=recipe.json"), [x])
lost = (expected.argmax(1) == labels).astype(int) - (y.argmax(1) == labels)
assert 100 * lost[1::2].mean() < bound <= 12
assert abs(bound - 100 * np.mean(lost[1::2] > 0)) < 0.01

# Only the held-out samples drift, so the chosen ones alone would end the search at once.
shifted = x.copy()
shifted[1::2] *= 2
flags = ["--input=shifted.npy", f"--min-sqnr={start - 1}"]
np.save("shifted.npy", shifted)
log = tools.call(*command[:3], *flags, "-o", "recipe.json").stderr
(y,) = tools.run(tools.quantize(model, "quant", "recipe=recipe.json"), [shifted[1::2]])
assert sqnr(y, net.run(shifted[1::2])[-1]) >= start - 1, log

# Float would be the cheapest remedy for so small a model, but 16 bits must do.
tiny = tools.calibrate(Perceptron.random(random, 2, 2).write("tiny.mlir"), [x[:, :2]])
flags = [*tools.save_inputs(tiny, [x[:, :2]]), "--min-sqnr=47"]
assert "float" not in tools.call("minmax", "tune", tiny, *flags).stdout

# One faulty calibration sample stretches every range. Clips repair that for nothing.
spoiled = tools.calibrate(net.write("spoiled.mlir"), [np.vstack([x, 100 * x[:1]])])
plain = compare(model, [x], "--quantize=plain-minmax")["model"]["sqnr_db"]
flags = [*command[3:], "--quantize=plain-minmax", f"--min-sqnr={plain - 3}"]
_, *rules = json.loads(tools.call("minmax", "tune", spoiled, *flags).stdout)["rules"]
assert {key for rule in rules for key in rule} <= {"name", "op", "clip", "smooth-alpha", "equalize"}

holed = x.copy()
holed[17, 0] = np.nan
np.save("holed.npy", holed)
np.save("nan.npy", x * np.nan)
log = tools.call("minmax", "compare", model, "--input=holed.npy").stderr
assert "NaN, first for the batch from sample 17 of holed.npy" in log
tools.expect_error("no finite result", "minmax", "compare", model, "--input=nan.npy", "--json")

before = Path("recipe.json").read_text()
flags = [*command[2:], "--quantize=recipe=recipe.json", "--json=recipe.json"]
assert "is an input" in tools.call("minmax", "compare", *flags, status=1).stderr
assert Path("recipe.json").read_text() == before

# Out of time, it saves the best that it has.
flags = ["--quantize=weight-type=i6", "--min-sqnr=200", "--time-budget=0.001", "-o", "best.json"]
assert "within the time budget" in tools.call(*command, *flags, status=1).stderr
assert json.loads(Path("best.json").read_text())["rules"] == [{"weight-type": "i6"}]

np.save("beyond.npy", expected.argmax(1) + 1)
np.save("short.npy", np.zeros(599, np.int64))
quantized = tools.quantize(model, "quant")
for pattern, *flags in [
    ("cannot reach the goal short of a float model; the search got", "--min-sqnr=200"),
    ("expected a goal",),
    ("--max-drop needs --labels", "--max-drop=1"),
    ("one integer label per row.* for 600 samples", "--max-drop=1", "--labels=short.npy"),
    ("labels from 0 to 9, but got 10", "--max-drop=1", "--labels=beyond.npy"),
    ("expected weight-type to be", "--min-sqnr=1", "--quantize=weight-type=i9"),
    ("no such option", "--min-sqnr=1", "--quantize=colour=red"),
]:
    tools.expect_error(pattern, *command, *flags, "-o")
tools.expect_error("has no 'minmax.stats'", "minmax", "compare", "net.mlir", *command[3:], "--json")
tools.expect_error("is quantized", "minmax", "compare", quantized, *command[3:], "--report")
