"""Finds the engines that are installed. Each module has `setups`, which lists a case's."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from product import MinMax
from speed import minmax_setups
from speed.case import Case
from speed.setup import Setup

OURS = "minmax"
ONNX_RUNTIME = "ONNX Runtime"
PEERS = {ONNX_RUNTIME: "ort_setups", "OpenVINO": "openvino_setups", "IREE": "iree_setups"}


@dataclass(frozen=True)
class Engines:
    setups: dict[str, Callable[[Case], list[Setup]]]
    versions: dict[str, str]
    missing: list[str]


def find(minmax: MinMax) -> Engines:
    engines = Engines({OURS: partial(minmax_setups.setups, minmax=minmax)}, {}, [])
    for name, module_name in PEERS.items():
        try:
            module = importlib.import_module(f"speed.{module_name}")
        except ImportError as error:
            engines.missing.append(f"{name} is not installed: {error}")
            continue
        # IREE has no quantizer of its own.
        borrowed = {"minmax": minmax} if name == "IREE" else {}
        engines.setups[name] = partial(module.setups, **borrowed)
        engines.versions[name] = module.VERSION
    return engines
