# RUN: %python-test
"""A bad tensor file gets an error that names it and says what was expected."""

from pathlib import Path

import numpy as np

from support import tools

model = tools.write_negation("1x3")
good = np.zeros((2, 3), np.float32)


def refuse(path: str, pattern: str) -> None:
    for command, flag in [("run", "--output"), ("calibrate", "-o")]:
        tools.expect_error(f"{path}: {pattern}", "minmax", command, model, "--input", path, flag)


for values, pattern in [
    (np.zeros((2, 4), np.float32), "expected tensor<1x3xf32>.*holds tensor<2x4xf32>"),
    (np.zeros(3, np.float32), "expected tensor<1x3xf32>.*holds tensor<3xf32>"),
    (good[:0], "expected tensor<1x3xf32>.*holds tensor<0x3xf32>"),
    (good.astype(np.int32), "expected tensor<1x3xf32>.*holds tensor<2x3xi32>"),
    (good.astype(np.complex64), "expected floats, integers or booleans"),
    (good.astype(object), "expected floats, integers or booleans"),
    (np.zeros(2, [("a", "f4")]), "expected a .npy header with a plain 'descr'"),
]:
    np.save("x.npy", values)
    refuse("x.npy", pattern.replace("tensor<", "'?tensor<"))

np.save("x.npy", good)
whole = Path("x.npy").read_bytes()
for data, pattern in [
    (b"", "expected a .npy file"),
    (whole[:40], "expected a .npy header"),
    (whole[:-1], "expected 24 bytes of data.*found 23"),
    (whole + b"\0", "expected 24 bytes of data.*found 25"),
]:
    Path("x.npy").write_bytes(data)
    refuse("x.npy", pattern)

np.savez("x.npz", good)
refuse("x.npz", "expected a .npy file.*npz archive")
refuse("absent.npy", "No such file")
Path("folder").mkdir()
refuse("folder", "expected .npy files in this folder")
