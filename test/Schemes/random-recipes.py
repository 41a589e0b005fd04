# RUN: %python-test
"""Random graphs under random recipes give the same bits on every path, and stay near float.

To try others, pass seeds as arguments.
"""

import json
import sys

from support import paths, tools
from support.checks import sqnr
from support.graph import Graph
from support.random_graphs import add_random_graph

LEAST_SQNR = 12
ACTIVATIONS = [
    {"activation-type": "u8", "range-method": "mse"},
    {"activation-symmetric": True, "range-method": "percentile", "smooth-alpha": 0.5},
    {"activation-type": "none"},
    {"activation-type": "i16", "activation-granularity": "channel"},
    {"activation-type": "f8e4m3", "dynamic": True},
    {"activation-granularity": "token", "dynamic": True, "smooth-alpha": 0.7},
    {"activation-granularity": "group", "dynamic": True, "group-size": 8},
    {"float": True},
]
WEIGHTS = [
    {"weight-type": "i7", "equalize": True},
    {"weight-type": "u8", "weight-symmetric": False, "bias-correction": True},
    {"weight-granularity": "tensor", "weight-method": "ssz"},
    {
        "weight-type": "u4",
        "weight-symmetric": False,
        "weight-granularity": "group",
        "group-size": 3,
    },
]

for seed in map(int, sys.argv[1:] or (1, 2)):
    g = Graph(seed, stats=False)
    for _ in range(3):
        add_random_graph(g, 7)
    model = tools.write(f"seed{seed}.mlir", g.text())
    model = tools.calibrate(model, g.inputs, ["--distributions"])
    # Names end in the op's number among those of its kind.
    rules = [
        {"name": name, **g.random.choice(ACTIVATIONS), **g.random.choice(WEIGHTS)}
        for name in ("*0", "*1", "*[2-9]")
    ]
    recipe = tools.write(f"seed{seed}.json", json.dumps({"version": 1, "rules": rules}))
    results = paths.run_everywhere(model, g.inputs, list(g.results), f"strict=true recipe={recipe}")
    for (label, expected), actual in zip(g.results.items(), results, strict=True):
        assert sqnr(actual, expected.real) > LEAST_SQNR, (seed, label, sqnr(actual, expected.real))
