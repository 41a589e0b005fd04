# REQUIRES: avx2
# RUN: %python-test
"""AVX2's quickest product can saturate. It gets only weights on which it cannot."""

from support import integer_cases as cases
from support import tools
from support.integers import Module

# The wider the weights, the fewer steps share 16 bits.
for spread, dynamic, unrolled in [(20, False, True), (30, True, True), (62, False, False)]:
    m = cases.saturating_pairs(Module(spread), spread, dynamic)
    m.check("pairs", [("--isa=avx2", f"--threads={1 + dynamic}")])
    kernels = tools.call("minmax-opt", "pairs.mlir", "--minmax-to-kernels=isa=avx2").stdout
    assert "pmadd.ub.sw" in kernels
    assert (kernels.count("pmadd.ub.sw") > kernels.count("pmadd.wd")) == unrolled, spread
