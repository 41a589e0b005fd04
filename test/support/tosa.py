"""Validates and runs TOSA. Arm's reference model joins in where tosa-tools is on the PATH."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from support import tools

BOTH_PROFILES = "pro_int,pro_fp"


def type_of(values: np.ndarray) -> str:
    element = f"{values.dtype.kind}{values.itemsize * 8}"
    return "tensor<" + "".join(f"{size}x" for size in values.shape) + element + ">"


def literal(values: np.ndarray) -> str:
    return f'dense<"0x{values.tobytes().hex()}"> : {type_of(values)}'


def transform(model: Path, name: str, *passes: str) -> Path:
    output = Path(f"{model.stem}.{name}.mlir")
    tools.call("minmax-opt", model, *passes, "-o", output)
    return output


def validate(model: Path, profiles: str = BOTH_PROFILES, level: str = "8k") -> Path:
    """Returns the model in generic form, which later releases of MLIR can read too."""
    return transform(
        model,
        "valid",
        f"--tosa-attach-target=specification_version=1.0 profiles={profiles} level={level}",
        "--tosa-validate=strict-op-spec-alignment",
        "--mlir-print-op-generic",
    )


def run_reference(valid: Path, inputs: Sequence[np.ndarray], results: int) -> list[np.ndarray]:
    """It fails on whatever the specification calls unpredictable, such as an overflow."""
    graph = tools.write(f"{valid.stem}.main.mlir", valid.read_text().replace('"forward"', '"main"'))
    tools.call("tosa-translate", graph, "--serialize", "-o", f"{valid.stem}.tosa")
    outputs = [f"{valid.stem}.reference{index}.npy" for index in range(results)]
    description = {
        "tosa_file": f"{valid.stem}.tosa",
        "ifm_name": [f"TosaInput_{index}" for index in range(len(inputs))],
        "ifm_file": tools.save_inputs(valid, inputs)[1::2],
        "ofm_name": [f"TosaOutput_{index}" for index in range(results)],
        "ofm_file": outputs,
    }
    path = tools.write(f"{valid.stem}.json", json.dumps(description))
    tools.call("tosa_reference_model", "--test_desc", path.resolve())
    return [np.load(name) for name in outputs]


def check(
    model: Path,
    inputs: Sequence[np.ndarray],
    expected: Sequence[np.ndarray],
    profiles: str = BOTH_PROFILES,
    tolerance: float = 0,
) -> None:
    """`model` is valid TOSA 1.0 and gives `expected`."""
    is_dynamic = "?x" in model.read_text()
    valid = validate(model, profiles, "none" if is_dynamic else "8k")
    runs = {"minmax run": tools.run(model, inputs, len(expected))}
    if shutil.which("tosa_reference_model") and not is_dynamic:
        runs["reference model"] = run_reference(valid, inputs, len(expected))
    for runner, results in runs.items():
        for index, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
            label = f"{model}, result {index}, {runner}"
            assert actual.shape == wanted.shape, label
            np.testing.assert_allclose(actual, wanted, tolerance, tolerance, err_msg=label)


def check_against_linalg(
    model: Path,
    inputs: Sequence[np.ndarray],
    results: int = 1,
    options: str = "strict=true",
    profiles: str = BOTH_PROFILES,
) -> list[np.ndarray]:
    """Both targets give the same bits, which it returns."""
    portable = tools.quantize(model, "linalg", f"{options} integer-norms=true")
    expected = tools.run(portable, inputs, results)
    check(tools.quantize(model, "tosa", options), inputs, expected, profiles)
    return expected
