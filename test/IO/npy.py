# RUN: %python-test
"""Every way in which NumPy may store the same samples."""

from pathlib import Path

import numpy as np

from support import tools

model = tools.write_negation("2x3x4")
# Five samples, in batches of two. The values are exact in float16.
x = np.arange(60, dtype=np.float32).reshape(5, 3, 4) / 8 - 3
forms = {
    "plain": x,
    "byte-swapped": x.astype(">f4"),
    "Fortran order": np.asfortranarray(x),
    "float16": x.astype(np.float16),
    "longdouble": x.astype(np.longdouble),
    "swapped longdouble": x.astype(np.dtype(np.longdouble).newbyteorder()),
    "swapped float64 in Fortran order": np.asfortranarray(x.astype(">f8")),
}
for name, stored in forms.items():
    (y,) = tools.run(model, [stored])
    assert y.dtype == np.float32
    np.testing.assert_array_equal(y, -x, name)

(y,) = tools.run(model, [x[:4].reshape(2, 2, 3, 4)])
np.testing.assert_array_equal(y, -x[:4], "stacked batches")

# A folder is read in numeric order, with 2.npy before 10.npy.
parts = [x[:2] + number for number in range(12)]
np.testing.assert_array_equal(tools.run(model, [parts])[0], -np.concatenate(parts))

# Whatever else lies in the folder is passed over.
Path("negate.in0/old.npy").mkdir()
for stray in [".DS_Store", "._3.npy", "Thumbs.db", "3.npy.bak", "all.npz"]:
    tools.write(f"negate.in0/{stray}", "stray")
tools.call("minmax", "run", model, "--input=negate.in0/", "--output=y.npy")
np.testing.assert_array_equal(np.load("y.npy"), -np.concatenate(parts))

# Values that do not fit are rounded as NumPy rounds them.
wide = np.random.default_rng(0).normal(size=(50, 3, 4)) * np.logspace(-50, 50, 50)[:, None, None]
with np.errstate(over="ignore"):
    for stored in [wide, wide.astype(np.float16)]:
        np.testing.assert_array_equal(tools.run(model, [stored])[0], -stored.astype(np.float32))

for version in [(2, 0), (3, 0)]:
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, x, version)
    tools.call("minmax", "run", model, "--input=x.npy", "--output=y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), -x)

# NumPy saved this array of ml_dtypes 0.7.
halves = Path(__file__).parent / "Inputs" / "bfloat16.npy"
tools.call("minmax", "run", tools.write_negation("1x3"), "--input", halves, "--output=y.npy")
expected = np.float32([[1.5, -2.25, 3e38], [0, 1e-3, -7]])
np.testing.assert_allclose(np.load("y.npy"), -expected, rtol=2**-8)
