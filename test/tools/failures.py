# RUN: %python-test
"""A failed run exits 1, says why, writes nothing and keeps the file that was there."""

import numpy as np

from support import tools
from support.graph import Graph

g = Graph()
g.output("y", g.linear(g.input([[-1, 1]], (-1, 1)), np.eye(2)))
text = g.text()
stats = g.function.attributes((-1, 1))

for source, options, pattern in [
    (text[: len(text) // 2], "", r"m.mlir:\d+:\d+: error"),
    (
        text.replace("min = -1", "min = 5", 1),
        "",
        "m.mlir:1:1: error: argument 0: expected min <= max",
    ),
    (text.replace(stats, ""), "", "error: .*no 'minmax.stats'.*minmax calibrate"),
    (text.replace(stats, "", 1), "strict=true", r"m.mlir:\d+:\d+: error: .*stays in float"),
    (text, "target=gpu", "gpu"),
]:
    model = tools.write("m.mlir", source)
    tools.expect_error(pattern, "minmax-opt", model, f"--quantize-minmax={options}", "-o")
tools.expect_error("absent.mlir.*No such file", "minmax-opt", "absent.mlir", "-o")

model = tools.write("m.mlir", text)
inputs = tools.save_inputs(model, g.inputs)
both = tools.write("both.mlir", text + text.replace("@forward", "@other"))
np.save("labels.npy", [0, 1, 0])
for words, pattern in [
    (["absent.mlir", *inputs], "absent.mlir.*No such file"),
    ([model], "expected 1 --input, one per argument, but got 0"),
    ([model, *inputs, "--output=extra"], "expected 1 --output, one per result, but got 2"),
    ([model, *inputs, "--isa=mmx"], "mmx"),
    ([model, *inputs, "--labels=labels.npy"], "labels.npy: expected one integer label per row"),
    ([model, *inputs, "--function=absent"], "absent"),
    ([both, *inputs], "expected one public function, or --function"),
]:
    tools.expect_error(pattern, "minmax", "run", *words, "--output")

# No result is kept if one cannot be written.
g.output("z", g.clamp(g.results.popitem()[1]))
g.output("w", g.input([[1]]))
model = tools.write("m.mlir", g.text())
run = ["minmax", "run", model, *tools.save_inputs(model, g.inputs)]
tools.expect_error("cannot write", *run, "--output=absent/y.npy", "--output")
