"""An engine in a process of its own, which is stopped except during its turns.

A request on the process's stdin is a count (int64), then the bytes of each argument. The reply is
the seconds of that many calls (float64), then the bytes of the result.
"""

import contextlib
import math
import os
import re
import signal
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from layout import Array
from product import Command
from speed.case import Case
from speed.setup import Unavailable

WARM_UP_SECONDS = 0.05


class Worker:
    def __init__(self, command: Command, case: Case) -> None:
        self.result = case.reference()[0]
        self.log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            cwd=Path(__file__).parents[1],
            # NumPy would start a pool of its own.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )

    def call(self, arguments: Sequence[Array], count: int) -> tuple[Array, Array]:
        """The seconds of each call, and the result."""
        assert self.process.stdin and self.process.stdout
        request = struct.pack("q", count) + b"".join(array.tobytes() for array in arguments)
        size = 8 * count + self.result.nbytes
        self.process.send_signal(signal.SIGCONT)
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(request)
            self.process.stdin.flush()
        reply = self.process.stdout.read(size)
        if len(reply) < size:
            status = self.process.wait()
            self.log.seek(0)
            last_words = self.log.read().strip().rpartition("\n")[2]
            raise Unavailable(f"status {status}: {last_words[:200]}")
        # Thread pools spin after a call, which would take a core from the next engine.
        self.process.send_signal(signal.SIGSTOP)
        result = np.frombuffer(reply, self.result.dtype, offset=8 * count)
        return np.frombuffer(reply, np.float64, count), result.reshape(self.result.shape)

    def thread_nanoseconds(self) -> Counter[int]:
        """The CPU time of each thread so far."""
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return Counter({int(t.name): int((t / "schedstat").read_text().split()[0]) for t in tasks})

    def warm_up(self, arguments: Sequence[Array], threads: int) -> float:
        """Gives each working thread a core of its own. Returns the rough seconds of a call."""
        # Left alone, a scheduler may keep two threads on one core for a whole turn.
        (first,), _ = self.call(arguments, 1)
        before = self.thread_nanoseconds()
        times, _ = self.call(arguments, math.ceil(WARM_UP_SECONDS / first))
        busiest = (self.thread_nanoseconds() - before).most_common(threads)
        for (thread, _), core in zip(busiest, sorted(os.sched_getaffinity(0)), strict=False):
            os.sched_setaffinity(thread, [core])
        return float(times.min())

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.log.close()
