# RUN: %python-test
"""Each kernel gives NumPy's integers, on every instruction set that runs here."""

from support import integer_cases as cases
from support import paths, tools
from support.integers import Module

sets = paths.find_instruction_sets()
for seed, flags in enumerate([*sets, ("--threads=2",), ("--threads=3",)]):
    m = Module(seed)
    for dynamic in (False, False, True):
        cases.every_kernel(m, dynamic)
    m.check(f"random-{seed}", [flags])
cases.winograd(cases.extremes(Module(0))).check("extremes", sets)
for (flag,) in sets:
    kernels = tools.call("minmax-opt", "extremes.mlir", f"--minmax-to-kernels={flag[2:]}").stdout
    assert '"winograd 3x3' in kernels, flag
