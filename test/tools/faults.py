# RUN: %python-test
"""A full disk, a kill, or an output that names an input loses nothing."""

import resource
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np

from support import tools
from support.graph import Graph

g = Graph()
g.output("y", g.linear(g.sample(2, 64), g.weights(64, 64)))
model = tools.write("m.mlir", g.text())
np.save("x.npy", np.tile(g.inputs[0], (16, 1)))
np.savez("x.npz", np.load("x.npy"))
calibrate = ["minmax", "calibrate", model, "--input=x.npy"]
run = ["minmax", "run", model, "--input=x.npy"]
optimize = ["minmax-opt", model, "--quantize-minmax"]
tools.call(*calibrate, "--distributions", "--stats-file=s.json")


def read_folder() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def refuse(cause: str, *command: tools.Word, limit: int = resource.RLIM_INFINITY) -> None:
    """No file may grow past `limit`, which stands in for a full disk."""
    before = read_folder()
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    message = tools.call(*command, status=1).stderr
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert cause in message and "LLVM ERROR" not in message, (command, message)
    assert read_folder() == before, command


for name in ["old", "old.o", "old.so", "old.h"]:
    tools.write(name, "before")
for command in [
    [*optimize, "-o"],
    [*calibrate, "-o"],
    [*run, "--output"],
    ["minmax", "merge", "s.json", "-o"],
]:
    refuse("cannot write 'old': File too large", *command, "old", limit=2048)
refuse("cannot write '/dev/full': No space left", *optimize, "-o", "/dev/full")
refuse("cannot unpack it", "minmax", "run", model, "--input=x.npz", "--output=old", limit=2048)
# The header is small enough, but must not change without its library.
for name in ["old.o", "old.so"]:
    refuse("File too large", "minmax", "compile", model, "-o", name, limit=2048)
refuse("No space left", *calibrate, "-o", "old", "--stats-file=/dev/full")

Path("link.npy").symlink_to("x.npy")
for command in [
    [*run, "--output=link.npy"],
    [*run, "--output", model],
    [*calibrate, "-o", "./x.npy"],
    [*calibrate, "--stats-file", model],
    ["minmax-opt", model, "--quantize-minmax=stats-file=s.json", "-o", "s.json"],
]:
    refuse("it is an input of this command", *command)
refuse("it is given for two outputs", *calibrate, "-o", "new", "--stats-file=./new")

# A file may be updated in place, and keeps its permissions.
for path, command in [
    (Path("s.json"), ["minmax", "merge", "s.json", "s.json"]),
    (model, calibrate),
    (model, optimize),
]:
    expected = tools.call(*command).stdout
    assert expected != path.read_text()
    path.chmod(0o600)
    tools.call(*command, "-o", path)
    assert path.read_text() == expected and stat.S_IMODE(path.stat().st_mode) == 0o600

# The first chunk is written by the time of the second's dump, which blocks on a pipe left unread.
chunks = tools.write("chunks.mlir", "\n// -----\n".join([g.text()] * 20))
command = ["minmax-opt", chunks, "--split-input-file", "--cse", "--mlir-print-ir-after-all"]
for kill in (signal.SIGTERM, signal.SIGKILL):
    before = read_folder()
    with subprocess.Popen([*command, "-o", "old"], stderr=subprocess.PIPE) as process:
        process.stderr.read(3 * len(g.text()))
        (draft,) = read_folder().keys() - before.keys()
        assert draft.stat().st_size > 0
        process.send_signal(kill)
        assert process.wait() == -kill
    assert Path("old").read_text() == "before"
    assert draft.exists() == (kill == signal.SIGKILL)
