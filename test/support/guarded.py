"""Calls a compiled model with each tensor flush against a page that traps."""

import ctypes
import mmap
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

PROT_NONE = 0
TYPES = {"f32": np.float32, "i8": np.int8, "i32": np.int32}


def allocate(size: int, at_end: bool) -> np.ndarray:
    """Bytes between two such pages, which touch the later or the earlier one."""
    page = mmap.PAGESIZE
    inner = -(-size // page) * page
    block = np.frombuffer(mmap.mmap(-1, inner + 2 * page), np.uint8)
    for offset in (0, page + inner):
        address = ctypes.c_void_p(block.ctypes.data + offset)
        assert ctypes.CDLL(None).mprotect(address, page, PROT_NONE) == 0
    return block[page + (inner - size) * at_end :][:size]


def place(values: np.ndarray, at_end: bool) -> np.ndarray:
    copy = allocate(values.nbytes, at_end).view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def call(library: Path, inputs: Sequence[np.ndarray], at_end: bool) -> list[np.ndarray]:
    """`library` was compiled with --name=model. `inputs` are passed where they lie."""
    header = library.with_suffix(".h").read_text()
    model = ctypes.CDLL(str(library.resolve()))
    model.model_run.restype = ctypes.c_char_p
    # Aligning the arena takes at most 63 of its 64 spare bytes. This way it takes all 63.
    workspace = allocate(model.model_workspace_bytes() - 1, at_end)
    words: list[object] = [workspace.ctypes]
    outputs = []
    for kind, index, text in re.findall(r"/\* (in|out)put(\d+): tensor<(.*)> \*/", header):
        *sizes, element = text.split("x")
        free = [axis for axis, size in enumerate(sizes) if size == "?"]
        if kind == "in":
            x = inputs[int(index)]
            words += [x.ctypes, *(ctypes.c_int64(x.shape[axis]) for axis in free)]
            continue
        shape = np.array([0 if size == "?" else int(size) for size in sizes], np.int64)
        pointer = ctypes.c_void_p()
        y = place(np.zeros(shape, TYPES[element]), at_end)
        words += [ctypes.byref(pointer) if free else y.ctypes]
        words += [shape[axis:].ctypes for axis in free]
        outputs.append((y, pointer, shape))
    assert model.model_run(*words) is None
    results = [
        np.ndarray(shape, y.dtype, ctypes.string_at(pointer, int(shape.prod()) * y.itemsize))
        if pointer
        else y
        for y, pointer, shape in outputs
    ]
    model.model_release(workspace.ctypes)
    return results
