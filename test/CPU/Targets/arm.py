# REQUIRES: arm-emulator
# RUN: %python-test neon-dot neoverse-n1 sdot
# RUN: %python-test neon-i8mm max smmla
"""The Arm kernels give NumPy's integers, under an emulator."""

import re
import sys
from pathlib import Path

import numpy as np

from support import c, tools
from support import integer_cases as cases
from support.integers import Module
from support.schemes import draw_grouped_layers

isa, cpu, microkernel = sys.argv[1:]


def emulate(model: Path, inputs: list[np.ndarray], like: list[np.ndarray]) -> list[np.ndarray]:
    """Returns results with the shapes and types of `like`."""
    library = c.compile_model(model, "m.o", f"--isa={isa}")
    buffers = {f"b{index}": x for index, x in enumerate([*inputs, *like])}
    lines = [f"void *{name} = malloc({x.nbytes});" for name, x in buffers.items()]
    for name, x in zip(buffers, inputs, strict=False):
        x.tofile(name)
        lines.append(f'assert(fread({name}, {x.nbytes}, 1, fopen("{name}", "rb")));')
    lines.append(f"assert(!m_run(malloc(M_WORKSPACE_BYTES), {', '.join(buffers)}));")
    outputs = list(buffers.items())[len(inputs) :]
    lines += [f'fwrite({name}, {x.nbytes}, 1, fopen("{name}", "wb"));' for name, x in outputs]

    source = c.write_main("m.h", "\n".join(lines))
    tools.call(
        "aarch64-linux-gnu-gcc", *c.FLAGS, "-static", source, library, "-lm", "-o", "program"
    )
    tools.call("qemu-aarch64", "-cpu", cpu, "./program")
    return [np.fromfile(name, x.dtype).reshape(x.shape) for name, x in outputs]


m = cases.extremes(Module(seed=1))
cases.winograd(m)
for _ in range(4):
    cases.every_kernel(m)
inputs, results = ([x.values for x in side] for side in (m.arguments, m.results.values()))
m.expect(isa, emulate(tools.write("m.mlir", m.text()), inputs, results))
plans = tools.plan_kernels(Path("m.mlir"), isa)
for algorithm in ("direct", "matmul"):
    assert re.search(f'kernel as {algorithm} .* microkernel = "{microkernel}"', plans), algorithm

model, inputs = draw_grouped_layers(seed=2)
results = tools.run(model, inputs, len(inputs), ["--portable"])
for actual, expected in zip(emulate(model, inputs, results), results, strict=True):
    np.testing.assert_array_equal(actual, expected)
