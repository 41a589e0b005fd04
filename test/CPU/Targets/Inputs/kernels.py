"""Each kernel gives NumPy's integers. Takes an instruction set and its usual microkernel."""

import sys
from pathlib import Path

from support import integer_cases as cases
from support import tools
from support.integers import Module

isa, microkernel = sys.argv[1:]
m = Module(seed=sum(isa.encode()))
for dynamic in (False, False, True):
    cases.every_kernel(m, dynamic)
m.check("random", [(f"--isa={isa}",), (f"--isa={isa}", "--threads=3")])
cases.winograd(cases.extremes(Module(0))).check("extremes", [(f"--isa={isa}",)])

plans = "".join(tools.plan_kernels(Path(f"{name}.mlir"), isa) for name in ("random", "extremes"))
for algorithm in ("direct", "depthwise", "winograd", "matmul", "transpose", "pointwise"):
    assert f"minmax.kernel as {algorithm} " in plans, algorithm
assert f'microkernel = "{microkernel}"' in plans
