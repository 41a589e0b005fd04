# RUN: %python-test 1
"""No kernel touches a byte before or after its inputs, its outputs or the workspace.

The argument is the number of rounds. The arena hides an overrun from one temporary into the next,
so most layers here read an argument and write a result.
"""

import multiprocessing
import signal
import sys
from pathlib import Path

import numpy as np

from support import c, cases, composites, guarded, integer_cases, paths, tools
from support.graph import Graph
from support.integers import Module
from support.schemes import draw_grouped_layers


def run(model: Path, inputs: list[np.ndarray], flags: tuple[str, ...]) -> list[np.ndarray]:
    # A process loads a name only once.
    library = Path(f"{len(list(Path().glob('*.so')))}.so")
    print(model, flags, library, flush=True)
    c.compile_model(model, str(library), "--name=model", *flags)
    early, late = (
        guarded.call(library, [guarded.place(x, at_end) for x in inputs], at_end)
        for at_end in (False, True)
    )
    assert [y.tobytes() for y in early] == [y.tobytes() for y in late]
    return late


def draw_layers(seed: int) -> Graph:
    g = Graph(seed)
    for family in [
        cases.convolutions,
        cases.depthwise_convolutions,
        cases.wide_3x3_convolutions,
        cases.linears,
        cases.matmuls,
    ]:
        family(g, 1)
    for name, rowwise in [("softmax", composites.softmax), ("norm", composites.norm)]:
        g.output(name, rowwise(g, g.sample(2, g.between(1, 9), g.between(7, 70))))
    return cases.pools(g, 2)


ways = [*paths.find_instruction_sets(), ("--threads=2",)]
for seed, flags in enumerate(ways * int(sys.argv[1])):
    m = integer_cases.every_kernel(Module(seed), dynamic=seed % 2 == 1)
    integer_cases.every_kernel(m)
    integers = tools.write("integers.mlir", m.text())
    m.expect(flags, run(integers, [x.values for x in m.arguments], flags))

    # These take turns, so that each meets every set as the rounds go on.
    turn = sum(divmod(seed, len(ways))) % 3
    if turn == 0:
        run(*draw_grouped_layers(seed), flags)
        continue
    g = draw_layers(seed)
    model = tools.write("layers.mlir", g.text())
    if turn == 1:
        run(model, g.inputs, flags)
    else:
        # With codes for arguments, no cast stands between a kernel and a guard.
        model = tools.quantize(model, "quant", "quantized-io integer-norms")
        run(model, [m.codes(*x.shape) for x in g.inputs], flags)

# The guards do trap: this input lacks its last element.
c.compile_model(tools.write_negation("9"), "short.so", "--name=model")
arguments = (Path("short.so"), [guarded.place(np.zeros(8, np.float32), True)], True)
child = multiprocessing.get_context("fork").Process(target=guarded.call, args=arguments)
child.start()
child.join()
assert child.exitcode == -signal.SIGSEGV, child.exitcode
