# RUN: %python-test %S/..
"""`minmax compare` follows any graph under any scheme, and its layers account for the error.

To try other graphs, pass seeds as further arguments.
"""

import sys
from pathlib import Path

import numpy as np

from support import tools
from support.checks import sqnr
from support.graph import Graph
from support.perceptron import compare
from support.random_graphs import add_random_graph

SCHEMES = [
    "plain-minmax",
    "integer-norms=true activation-type=u8 smooth-alpha=0.5 equalize=true",
    "dynamic=true activation-granularity=token weight-type=i4",
    "activation-type=f8e4m3 weight-type=f8e4m3",
    "activation-type=i16 activation-granularity=channel",
    "activation-type=none weight-type=i4 weight-granularity=group group-size=4",
    "",
    "",
]

for seed in map(int, sys.argv[2:] or range(len(SCHEMES))):
    g, options = Graph(seed, stats=False), SCHEMES[seed % len(SCHEMES)]
    add_random_graph(g, 8)
    model = tools.calibrate(tools.write(f"seed{seed}.mlir", g.text()), g.inputs)
    report = compare(model, g.inputs, f"--quantize={options}")
    results = tools.run(tools.quantize(model, "quant", options), g.inputs, len(g.results))
    expected = min(sqnr(y, t.real) for y, t in zip(results, g.results.values(), strict=True))
    assert abs(report["model"]["sqnr_db"] - expected) < 0.05, (seed, report["model"], expected)
    # Small errors are nearly independent, so their energies add up.
    together = -10 * np.log10(sum(10 ** (-x["alone_sqnr_db"] / 10) for x in report["layers"]))
    assert abs(together - expected) < 2.5, (seed, together, expected)

# A loop's body runs three times, and one branch never does.
source = Path(sys.argv[1], "Quantize/Inputs/control-flow.mlir")
inputs = [np.array([[1, 0.3], [0.7, 0.11]]), np.array([0], np.int32)]
report = compare(tools.calibrate(source, inputs), inputs)
assert all(layer["total_sqnr_db"] > 30 for layer in report["layers"]), report["layers"]
assert not any("why_float" in x for x in report["layers"] if x["kind"] == "linear")
