"""A peer's end of the exchange that worker.py describes."""

import json
import os
import struct
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from layout import Array


@dataclass(frozen=True)
class Job:
    model: str
    threads: int
    # Each request fills these in place, so that a runtime can bind them once.
    inputs: list[Array]
    output: Array
    options: dict[str, Any]

    @staticmethod
    def from_arguments() -> "Job":
        job = json.loads(sys.argv[1])
        inputs = [aligned(shape, dtype) for shape, dtype in job["inputs"]]
        output = aligned(job["output_shape"], "float32")
        return Job(job["model"], job["threads"], inputs, output, job["options"])


def aligned(shape: list[int], dtype: str) -> Array:
    """NumPy aligns to 16 bytes, which would cost the runtimes split loads or a copy."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def seconds(call: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def serve(load: Callable[[Job], Callable[[], float]]) -> None:
    """`load` gives a function that runs the model, fills the output and returns its seconds."""
    # Whatever a runtime prints must stay out of the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests = os.fdopen(0, "rb")
    job = Job.from_arguments()
    call = load(job)
    while header := requests.read(8):
        (count,) = struct.unpack("q", header)
        for array in job.inputs:
            requests.readinto(array.data)
        replies.write(np.array([call() for _ in range(count)]).data)
        replies.write(job.output.data)
        replies.flush()
