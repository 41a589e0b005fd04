"""Measures how fast this machine reads memory, which bounds batch-1 decoding."""

import timeit
from concurrent.futures import ThreadPoolExecutor

import numpy as np

BYTES = 2**30


def measure(threads: int) -> float:
    """In bytes per second, of the best of several passes."""
    parts = np.array_split(np.ones(BYTES // 4, np.int32), threads)
    with ThreadPoolExecutor(threads) as pool:
        return BYTES / min(timeit.repeat(lambda: list(pool.map(np.max, parts)), number=1, repeat=9))
