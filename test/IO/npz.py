# RUN: %python-test
"""Archives give what their arrays would as files. Where the array is in doubt, nothing runs."""

import struct
import zipfile
from pathlib import Path

import numpy as np

from support import tools

one = tools.write_negation("2x3")
two = tools.write(
    "subtract.mlir",
    """!t = tensor<2x3xf32>
func.func @subtract(%x: !t, %y: !t) -> !t {
  %z = arith.subf %x, %y : !t
  return %z : !t
}
""",
)
# Longer than what is read of a file for its header.
x, y = np.random.default_rng(0).normal(size=(2, 9001, 3)).astype(np.float32)
labels = np.argmax(-x, axis=1)


def check(expected: np.ndarray, model: Path, *paths: str) -> None:
    tools.call("minmax", "run", model, *(f"--input={path}" for path in paths), "--output=y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), expected, str(paths))


def refuse(pattern: str, model: Path, path: str) -> None:
    tools.expect_error(pattern, "minmax", "run", model, "--input", path, "--output")


np.savez("stored.npz", x)
check(-x, one, "stored.npz")
np.savez_compressed("packed.npz", np.asfortranarray(x.astype(">f8")))
check(-x, one, "packed.npz")

np.savez("set.npz", notes=np.array(["a"], object), labels=labels, images=x)
check(-x, one, "set.npz")
scored = tools.call("minmax", "run", one, "--input=set.npz", "--labels=set.npz:labels")
assert "accuracy 100.00 %" in scored.stdout
refuse("set.npz:notes: expected floats", one, "set.npz:notes")
refuse("no array 'image'; the archive holds 'notes'.*'images' .tensor<9001x3", one, "set.npz:image")

np.savez("pair.npz", x, y)
check(x - y, two, "pair.npz")
np.savez("na:med.npz", **{"input:0": x, "второй вход": y})
check(y - x, two, "na:med.npz:второй вход", "na:med.npz:input:0")
refuse("several arrays fit, so name one, as in na:med.npz:NAME", two, "na:med.npz")
refuse("expected 2 --input", two, "set.npz")
np.savez("unfit.npz", labels, x[:, :2])
refuse("no array fits", one, "unfit.npz")

Path("folder").mkdir()
for number in range(12):
    np.savez_compressed(f"folder/{number}.npz", x[2 * number :][:2], y[2 * number :][:2])
check((x - y)[:24], two, "folder")
check(-y[:24], one, "folder:arr_1")

# Threads that share an archive see the same samples.
np.save("x.npy", x)
plain, packed = (
    tools.call("minmax", "calibrate", one, "--input", path, "--threads=3", "--distributions").stdout
    for path in ["x.npy", "packed.npz"]
)
assert plain == packed

# Past 4 GB, sizes and offsets move to the zip64 records.
zipfile.ZIP64_LIMIT = 8
np.savez("zip64.npz", labels, x)
assert b"PK\6\6" in Path("zip64.npz").read_bytes()
check(-x, one, "zip64.npz")

whole = Path("stored.npz").read_bytes()
size = whole.rindex(b"PK\1\2") + 24
for data, pattern in [
    (whole[: len(whole) // 2], "broken or cut-off zip archive"),
    (whole[:100_000] + b"flip" + whole[100_004:], "CRC error"),
    (whole[:size] + struct.pack("<I", 2**31) + whole[size + 4 :], "cannot hold a file of"),
    (b"PK\5\6" + bytes(18), "holds no .npy file"),
]:
    Path("bad.npz").write_bytes(data)
    refuse(f"bad.npz.*{pattern}", one, "bad.npz")
