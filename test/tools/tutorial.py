# RUN: %python-test %S/../../docs/tutorial.md
"""The tutorial's commands run, and give the numbers that it shows."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np

from support import tools

text = Path(sys.argv[1]).read_text()
tools.write("layer.mlir", re.findall(r"```mlir\n(.*?)```", text, re.DOTALL)[0])
printed = "".join(
    tools.call(*shlex.split(line.replace("python3", shlex.quote(sys.executable)))).stdout
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    for line in block.splitlines()
)
for numbers in ["[[127, 50], [127, -50]]", "[3643, 729]", "[1509133440, 1886417024]", "[40, 37]"]:
    assert numbers in text and numbers in printed, numbers
for name in ["portable", "tosa", "tuned"]:
    np.testing.assert_allclose(np.load(f"{name}.npy"), [[2.0, 11.3]], rtol=1e-6)
