# REQUIRES: sanitized
# RUN: %python-test
"""Writes a folder of first inputs for each fuzzer, and takes a few steps from them."""

import json
from pathlib import Path

import numpy as np

from support import tools

FUZZERS = ["Npy", "Recipe", "Stats", "TextBlobs"]
for name in FUZZERS:
    Path(name).mkdir()

x = np.float32([[1, 1.5], [1.25, 1.75]])
for code in ["<f4", ">f8", "f2", "g", "i8", "u1", "?"]:
    np.save(f"Npy/{np.dtype(code).name}.npy", np.asfortranarray(x[[0, 1, 0]].astype(code)))
np.savez("Npy/stored.npz", x=x, text=np.array("a"))
np.savez_compressed("Npy/compressed.npz", x)

for number, rule in enumerate(
    [
        {"name": "fc*", "weight-type": "u4", "weight-granularity": "group", "group-size": 2},
        {"op": "linear", "dynamic": True, "activation-granularity": "token"},
        {"name": "forward/linear/last", "float": True},
        {"clip": [-1, 2.5], "activation-type": "i16", "activation-symmetric": True},
        {"weight-method": "ssz", "weight-symmetric": False, "activation-type": "none"},
        {"range-method": "percentile", "percentile": 99, "smooth-alpha": 0.5, "equalize": True},
    ]
):
    recipe = {"format": "minmax-recipe", "version": 1, "rules": [rule]}
    tools.write(f"Recipe/{number}", json.dumps(recipe))

np.save("x.npy", x)
model = Path(__file__).parent / "Inputs" / "model.mlir"
for name, flags in [("plain", []), ("full", ["--distributions"])]:
    tools.call("minmax", "calibrate", model, "--input=x.npy", f"--stats-file=Stats/{name}", *flags)
    tools.write(f"Stats/{name}", "".join(Path(f"Stats/{name}").read_text().split()))
tools.write("Stats/ort", '{"data": {"fc1": {"lowest": {"data": [-1]}, "highest": Infinity}}}')
tools.write("Stats/old-ort", '{"x": [-1, 2], "fc2_output_0": [-3, 4]}')
tools.write("Stats/tensorrt", "TRT-8601-MinMaxCalibration\nx: 3c96d93c\nrelu: 0\n")
tools.write("Stats/tpu", "# name threshold min max\nx 2 -1 2\nfc1 4.0 -4e0 3\n#weight_scale\n")

tools.write(
    "TextBlobs/two",
    "\n{-#\n  dialect_resources: {\n    builtin: {\n"
    '      a: "0x04000000~",\n      b: "0x0100000012aB"\n    }\n  }\n#-}\n',
)

for name in FUZZERS:
    tools.call(f"fuzz-{name}", name, "-runs=200", "-seed=1")
