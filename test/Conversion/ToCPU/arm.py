# REQUIRES: arm-emulator
# RUN: %python-test
"""The Arm kernels give NumPy's integers, under an emulator."""

import numpy as np

from support import c, tools
from support import integer_cases as cases
from support.integers import Module

m = cases.extremes(Module(seed=1))
cases.winograd(m)
for _ in range(4):
    cases.every_kernel(m)
library = c.compile_model(tools.write("m.mlir", m.text()), "m.o", "--isa=neon-dot")

lines, buffers = [], []
for index, x in enumerate([*m.arguments, *m.results.values()]):
    buffers.append(f"b{index}")
    lines.append(f"void *b{index} = malloc({x.values.nbytes});")
for name, x in zip(buffers, m.arguments, strict=False):
    x.values.tofile(name)
    lines.append(f'assert(fread({name}, {x.values.nbytes}, 1, fopen("{name}", "rb")));')
lines.append(f"assert(!m_run(malloc(M_WORKSPACE_BYTES), {', '.join(buffers)}));")
outputs = list(zip(buffers[len(m.arguments) :], m.results.values(), strict=True))
lines += [f'fwrite({name}, {x.values.nbytes}, 1, fopen("{name}", "wb"));' for name, x in outputs]

source = c.write_main("m.h", "\n".join(lines))
tools.call("aarch64-linux-gnu-gcc", *c.FLAGS, "-static", source, library, "-lm", "-o", "program")
tools.call("qemu-aarch64", "-cpu", "neoverse-n1", "./program")
m.expect("neon-dot", [np.fromfile(n, x.values.dtype).reshape(x.values.shape) for n, x in outputs])
