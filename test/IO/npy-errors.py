# RUN: %python-test
"""A bad tensor file gets an error that names it and says what was expected."""

import os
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


def write_header(*shape: int) -> int:
    with Path("x.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        return file.tell()


for shape, pattern in [
    ((2**40, 3), f"expected {12 * 2**40} bytes of data.*found 0"),
    ((2**62, 3), "the header claims .*which no file can hold"),
    ((2**62, 2**62, 0), "the header claims"),
]:
    write_header(*shape)
    refuse("x.npy", pattern)

# A sparse file is as long as its header says, but no machine can hold it.
os.truncate("x.npy", write_header(2**38, 3) + 12 * 2**38)
whole_file = ["minmax", "run", tools.write_negation("?x3"), "--input=x.npy", "--output"]
tools.expect_error("x.npy: cannot hold .* in memory at once", *whole_file)
Path("x.npy").unlink()

refuse("absent.npy", "No such file")
Path("folder").mkdir()
refuse("folder", "expected .npy or .npz files in this folder")
