# RUN: %python-test %root %build
"""The README's commands for a model of one's own run as they stand, here on the demo's."""

import gzip
import re
import shutil
import sys
from pathlib import Path

import numpy as np

from support import tools

root, build = map(Path, sys.argv[1:])
demo = root / "tools/demo"
shutil.copy(demo / "model.mlir", "model.mlir")
Path("build").symlink_to(build)
with gzip.open(demo / "calibration.npy.gz") as file:
    samples = np.load(file)[:32]
np.save("samples.npy", samples)
np.save("x.npy", samples[:4])

blocks = re.findall(r"```sh\n(.*?)```", (root / "README.md").read_text(), re.DOTALL)
(commands,) = (block for block in blocks if "minmax calibrate" in block)
tools.call("env", "PATH=/usr/bin:/bin", "sh", "-ec", commands)

(expected,) = tools.run(Path("model.mlir"), [samples[:4]])
np.testing.assert_allclose(np.load("y.npy"), expected, atol=0.05 * np.abs(expected).max())
for name in ["model.so", "model.h", "report.html", "recipe.json"]:
    assert Path(name).stat().st_size > 0, name
