# RUN: %python-test
"""The f32 kernels, on which calibration runs, against NumPy."""

from pathlib import Path

from support import cases, tools
from support.checks import check_float
from support.graph import Graph

graph = Graph(seed=11)
for family in [
    cases.convolutions,
    cases.grouped_convolutions,
    cases.depthwise_convolutions,
    cases.wide_3x3_convolutions,
    cases.linears,
    cases.matmuls,
]:
    family(graph, 4)
cases.pools(graph, 6)

for flags in [[], ["--isa=generic", "--threads=2"]]:
    check_float("float", graph, flags)
assert (
    "winograd"
    in tools.call(
        "minmax", "run", "float.mlir", *tools.save_inputs(Path("float"), graph.inputs), "--profile"
    ).stdout
)
