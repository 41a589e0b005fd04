# UNSUPPORTED: sanitized
# RUN: %python-test
"""No pass recurses along the graph: a chain of 10,000 ops fits a stack of 128 KB."""

import resource

from support import large_graphs, tools

model = tools.write("deep.mlir", large_graphs.write(10_000, wide=False))
resource.setrlimit(resource.RLIMIT_STACK, (128 << 10, 128 << 10))
for target in ["linalg", "tosa", "cpu"]:
    flag = f"--quantize-minmax=target={target} strict"
    tools.call("minmax-opt", model, flag, "--verify-each=false", "--emit-bytecode", "-o", target)
