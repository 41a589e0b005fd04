# RUN: %python-test
"""The progress bar is drawn on a terminal, then cleared. A pipe gets none of it."""

import contextlib
import os
import subprocess

import numpy as np

from support import tools


def read_terminal(command: list[str]) -> str:
    reader, terminal = os.openpty()
    shown = b""
    with subprocess.Popen(command, stderr=terminal) as process:
        os.close(terminal)
        # Linux ends a terminal's output with an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert process.returncode == 0, shown
    return shown.decode()


model = tools.write_negation("1x2")
inputs = tools.save_inputs(model, [np.eye(9, 2, dtype=np.float32)])
for label, words in [
    ("calibrating", ["calibrate", "-o=c.mlir"]),
    ("running", ["run", "--output=y"]),
]:
    command = ["minmax", *words, str(model), *inputs]
    shown = read_terminal(command)
    assert f"{label} [{'-' * 30}] 0/9" in shown and f"{label} [{'#' * 30}] 9/9" in shown, shown
    assert shown.endswith("\r\033[K"), shown
    assert tools.call(*command).stderr == ""
