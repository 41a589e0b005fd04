# RUN: %python-test
"""Any tile and band that the emitter accepts give NumPy's integers."""

import random
import re

from support import integer_cases as cases
from support import tools
from support.integers import Module

draw = random.Random(0)


def edit(match: re.Match) -> str:
    rows = draw.randint(1, 8)
    line = re.sub(r"band = \d+ : i64, ", "", match[0])
    line = re.sub(
        r"tile = array<.*?>", f"tile = array<i64: {rows}, {4 * draw.randint(1, 3)}>", line
    )
    return line.replace("{", f"{{band = {rows + draw.randrange(9)}, ")


m = cases.winograd(cases.every_kernel(cases.every_kernel(Module(seed=5)), dynamic=True))
planned = tools.plan_kernels(tools.write("m.mlir", m.text()), "generic")
edited, count = re.subn(r"minmax.kernel as \w+ attributes \{.*tile = .*?\}", edit, planned)
assert count >= 8
inputs = [x.values for x in m.arguments]
model = tools.write("edited.mlir", edited)
m.expect("edited", tools.run(model, inputs, len(m.results), ["--threads=3"]))

# The plans that run are the edited ones.
broken = tools.write("broken.mlir", edited.replace("tile = array<i64: ", "tile = array<i64: 9"))
assert "expected a tile" in tools.call("minmax", "compile", broken, "-o", "m.o", status=1).stderr
