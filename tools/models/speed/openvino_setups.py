"""OpenVINO's int8 set-ups, quantized by NNCF."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import nncf
import numpy as np
import openvino

import peer
from layout import Array, Export
from product import Command
from speed.case import Case, Kind
from speed.setup import Setup, cached, python_worker

VERSION = openvino.__version__.partition("-")[0]

nncf.set_log_level(logging.ERROR)


def full_width_weights() -> nncf.AdvancedQuantizationParameters:
    """Weights of seven bits are no faster, and are less accurate where nothing saturates."""
    return nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.DISABLE)


def quantize(
    case: Case,
    output: Path,
    preset: nncf.QuantizationPreset,
    model_type: nncf.ModelType | None = None,
    *,
    smooth: bool = False,
) -> None:
    model = openvino.Core().read_model(case.export.onnx)
    samples = list(peer.feeds([argument.any_name for argument in model.inputs], case.calibration()))
    advanced = full_width_weights()
    if not smooth:
        advanced.smooth_quant_alphas.matmul = -1
    quantized = nncf.quantize(
        model,
        nncf.Dataset(samples),
        preset=preset,
        subset_size=len(samples),
        model_type=model_type,
        ignored_scope=None if model_type else nncf.IgnoredScope(types=["Gather"], validate=False),
        advanced_parameters=advanced,
    )
    openvino.save_model(quantized, output, compress_to_fp16=False)


def compress_weights(case: Case, output: Path) -> None:
    """OpenVINO then quantizes the activations as it runs."""
    model = openvino.Core().read_model(case.export.onnx)
    compressed = nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_SYM)
    openvino.save_model(compressed, output, compress_to_fp16=False)


SYMMETRIC, ASYMMETRIC = nncf.QuantizationPreset.PERFORMANCE, nncf.QuantizationPreset.MIXED
TRANSFORMER = nncf.ModelType.TRANSFORMER
RECIPES: dict[str, Callable[[Case, Path], None]] = {
    "static": partial(quantize, preset=SYMMETRIC),
    "mixed": partial(quantize, preset=ASYMMETRIC),
    "transformer-symmetric": partial(quantize, preset=SYMMETRIC, model_type=TRANSFORMER),
    "transformer-smooth": partial(quantize, preset=ASYMMETRIC, model_type=TRANSFORMER, smooth=True),
    "dynamic": compress_weights,
}
WORTH_TRYING = {
    Kind.CONVOLUTIONS: ["static", "mixed"],
    Kind.TRANSFORMER: ["static", "transformer-symmetric", "transformer-smooth"],
    Kind.MATMUL: ["static", "mixed", "dynamic"],
}


def build(case: Case, recipe: str) -> Path:
    path = case.folder(f"openvino-{VERSION}") / f"{recipe}.xml"
    return cached(path, partial(RECIPES[recipe], case))


def outputs(path: Path, export: Export) -> Array:
    """On all the evaluation samples."""
    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    names = [argument.any_name for argument in model.inputs]
    feeds = peer.feeds(names, export.inputs("evaluation"))
    return np.concatenate([model(feed)[0] for feed in feeds])


def evaluate(case: Case) -> Iterator[tuple[str, Array]]:
    for recipe in WORTH_TRYING[case.kind]:
        yield recipe, outputs(build(case, recipe), case.export)


def precisions(case: Case, name: str, model: Callable[[], Path]) -> list[Setup]:
    """A set-up for each precision that this CPU offers to the ops that stay in float."""

    def command(precision: str, threads: int) -> Command:
        return python_worker(
            "openvino_worker",
            case,
            model(),
            threads,
            precision=precision,
            fix_shapes=case.batch_known,
        )

    offered = openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return [
        Setup(f"{name}, {precision}", partial(command, precision))
        for precision in (["f32", "bf16"] if "BF16" in offered else ["f32"])
    ]


def setups(case: Case) -> list[Setup]:
    return [
        setup
        for recipe in WORTH_TRYING.get(case.kind, [])
        for setup in precisions(case, recipe, partial(build, case, recipe))
    ]
