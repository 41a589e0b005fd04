# RUN: %python-test
"""Labels as integers, floats or one-hot rows give one accuracy, and a wrong count is an error."""

from pathlib import Path

import numpy as np

from support import tools
from support.perceptron import Perceptron, compare

random = np.random.default_rng(0)
net = Perceptron.random(random, 6, 4)
x = random.normal(size=(20, 6)).astype(np.float32)
labels = net.run(x)[-1].argmax(1)
labels[:5] = (labels[:5] + 1) % 4
model = tools.calibrate(net.write("net.mlir"), [x])
one_hot = np.eye(4)[labels]


def label(model: Path, x: np.ndarray, values: np.ndarray) -> list[tools.Word]:
    np.save("labels.npy", values)
    return [model, *tools.save_inputs(model, [x]), "--labels=labels.npy"]


def score(model: Path, x: np.ndarray, values: np.ndarray) -> str:
    return tools.call("minmax", "run", *label(model, x, values)).stdout


for values in [labels, np.float32(labels), np.float64(labels)[:, None], one_hot, one_hot > 0]:
    assert score(model, x, values) == "accuracy 75.00 %\n"
assert compare(model, [x], "--labels=labels.npy")["model"]["float"]["accuracy"] == 0.75

# One label for each of two tokens, which only happen to look one-hot.
tokens = np.float32([[[0, 1], [0, 1]], [[0, 1], [1, 0]]])
assert score(tools.write_negation("1x2x2"), tokens, np.eye(2)) == "accuracy 75.00 %\n"

for values, pattern in [
    (labels[:19], "for 20 (rows|samples): that is 19 labels"),
    (labels[:1], "for 20 (rows|samples): that is 1 label\n"),
    (one_hot[:19], "for 20 (rows|samples): that is 19 labels"),
    (np.eye(5)[labels][:19], "look one-hot, but the model does not have 5 classes"),
    (labels + 1, "from 0 to 3, but got 4; classes count from 0"),
    (one_hot * 0.9 + 0.025, "whole numbers or one-hot rows"),
    (np.full(20, np.nan), "whole numbers or one-hot rows"),
]:
    for command, flag in [("run", "--output"), ("compare", "--json")]:
        words = label(model, x, values)
        tools.expect_error(f"labels.npy: .*{pattern}", "minmax", command, *words, flag)
