# RUN: %python-test
"""Random graphs, calibrated and quantized, give the same bits everywhere and stay near float.

To try other graphs, pass seeds as arguments.
"""

import sys

from support import paths, tools
from support.checks import sqnr
from support.graph import Graph
from support.random_graphs import add_random_graph

# One rounding to 8 bits leaves about 40 dB, and a wrong op under 10.
LEAST_SQNR = 22

for seed in map(int, sys.argv[1:] or (1, 2)):
    g = Graph(seed, stats=False)
    for _ in range(3):
        add_random_graph(g, 7)
    model = tools.calibrate(tools.write(f"seed{seed}.mlir", g.text()), g.inputs)
    integer = seed % 2 == 0
    options = f"strict=true integer-norms={str(integer).lower()}"
    results = paths.run_everywhere(model, g.inputs, list(g.results), options, tosa=integer)
    for (label, expected), actual in zip(g.results.items(), results, strict=True):
        ratio = sqnr(actual, expected.real)
        print(f"seed {seed}, {label}: {ratio:.1f} dB")
        assert ratio > LEAST_SQNR, f"seed {seed}, {label}: {ratio:.1f} dB"
