# RUN: %python-test
"""`minmax quantize` writes a model that meets the goal on held-out samples, or none."""

import json
import re
from pathlib import Path

import numpy as np

from support import tools
from support.checks import sqnr
from support.graph import Graph
from support.movement import concat
from support.perceptron import Perceptron

random = np.random.default_rng(5)
net = Perceptron.random(random, 32, 64, 64, 64, 10)
x = random.normal(size=(400, 32)).astype(np.float32)
model, output = net.write("net.mlir"), Path("int8.mlirbc")
expected = net.run(x)[-1]
command = ["minmax", "quantize", model, *tools.save_inputs(model, [x])]
HELD_OUT = slice(3, None, 4)


def quantize(*flags):
    """What it printed, and the written model's results."""
    done = tools.call(*command, *flags, "-o", output)
    assert done.stderr == ""
    return done.stdout, tools.run(output, [x])[0]


printed, y = quantize()
start = sqnr(y[HELD_OUT], expected[HELD_OUT])
assert abs(float(re.search(r"SQNR +(\S+) dB on 100 held-out", printed)[1]) - start) < 0.1
for line in ["size", "latency", r"integer products +100\.0%", "repaired +nothing"]:
    assert re.search(f"^{line}", printed, re.MULTILINE), printed
assert "!quant.uniform" in tools.call("minmax-opt", output).stdout

# The recipe gives the repaired model again, from the samples that set the ranges.
printed, y = quantize(f"--min-sqnr={start + 3}", "--recipe-out=recipe.json", "--report=r.html")
assert sqnr(y[HELD_OUT], expected[HELD_OUT]) >= start + 3
assert re.search("repaired +with", printed) and "dense1" in Path("r.html").read_text()
assert json.loads(Path("recipe.json").read_text())["rules"]
calibrated = tools.calibrate(net.write("again.mlir"), [np.delete(x, HELD_OUT, 0)])
(again,) = tools.run(tools.quantize(calibrated, "quant", "recipe=recipe.json"), [x])
np.testing.assert_array_equal(again, y)

np.save("labels.npy", expected.argmax(1))
printed, y = quantize("--labels=labels.npy", "--max-drop=5")
assert f"{100 * np.mean((y.argmax(1) == expected.argmax(1))[HELD_OUT]):.2f}%" in printed

# Short of the goal, the flag that it names is accepted.
narrow = [*command, "--quantize=weight-type=i3"]
tools.expect_error("cannot reach the goal", *narrow, "--recipe-out=no.json", "-o")
accept = re.search(r"pass (--min-sqnr=[\d.]+)", tools.call(*narrow, "-o", output, status=1).stderr)[
    1
]
tools.call(*narrow, accept, "-o", output)

# Held-out samples set no range, so those far outside call for dynamic ones.
drifted = x.copy()
drifted[HELD_OUT] *= 8
tools.call(*command[:3], *tools.save_inputs(Path("drifted"), [drifted]), "-o", output)
assert sqnr(tools.run(output, [drifted[HELD_OUT]])[0], net.run(drifted[HELD_OUT])[-1]) > 20


def expect_unfooled(name, build):
    """The plain SQNR of 3-bit weights passes 20 dB here, though what matters is far under it."""
    g = Graph(seed=1, stats=False, dynamic=True)
    g.output(name, y := build(g, g.input(x)))
    model = tools.write(f"{name}.mlir", g.text())
    options = "weight-type=i3 activation-type=none"
    assert sqnr(tools.run(tools.quantize(model, "quant", options), [x])[0], y.real) > 25
    flags = [*tools.save_inputs(model, [x]), f"--quantize={options}", "-o"]
    tools.expect_error("cannot reach the goal", "minmax", "quantize", model, *flags)


def beside_boxes(g, x):
    boxes = g.linear(x, 500 * np.eye(8, 32, dtype=np.float32))
    return concat(g, [boxes, g.linear(x, g.weights(8, 32) / 8)], 1)


expect_unfooled("offset", lambda g, x: g.bias(g.linear(x, g.weights(16, 32)), np.full(16, 90), 1))
expect_unfooled("quiet-part", beside_boxes)

np.save("one.npy", x[:1])
tools.expect_error("held out", *command[:3], "--input=one.npy", "-o")
tools.expect_error("is quantized", "minmax", "quantize", output, *command[3:], "-o")
tools.expect_error("--max-drop needs --labels", *command, "--max-drop=1", "-o")
