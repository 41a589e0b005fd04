"""ONNX Runtime's int8 set-ups. All have signed weights, which are fastest and may saturate."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import optimizer

import peer
from product import Command
from speed import ort_attention
from speed.case import DECODING_GROUP, Case, Kind
from speed.setup import Setup, cached, python_worker

VERSION = onnxruntime.__version__

# The quantizer advises, on the root logger, a step that does not apply to a fused model.
logging.getLogger().setLevel(logging.ERROR)
logging.getLogger(MatMulNBitsQuantizer.__module__).setLevel(logging.ERROR)


def folder(case: Case) -> Path:
    return case.folder(f"onnxruntime-{VERSION}")


def preprocessed(case: Case) -> Path:
    # Its symbolic shape inference gives up on some models with an open batch size.
    build = partial(quantization.quant_pre_process, skip_symbolic_shape=case.batch > 1)
    return cached(folder(case) / "float.onnx", partial(build, case.export.onnx))


def static(case: Case, output: Path, setup: peer.Setup) -> None:
    peer.quantize(preprocessed(case), case.calibration(), peer.FAST, setup, output)


def quantize_dynamic(model: Path | onnx.ModelProto, output: Path, **options: object) -> None:
    # Shape inference cannot see through the fused ops.
    options["DefaultTensorType"] = onnx.TensorProto.FLOAT
    quantization.quantize_dynamic(
        model, output, ["MatMul", "Gather"], per_channel=True, extra_options=options
    )


def dynamic(case: Case, output: Path) -> None:
    # Attention is faster in float, but a layer of nothing else would not be int8 at all.
    quantize_dynamic(preprocessed(case), output, MatMulConstBOnly=case.kind is not Kind.MATMUL)


def fused_dynamic(case: Case, output: Path) -> None:
    model = ort_attention.fuse(onnx.load(case.export.onnx))
    quantize_dynamic(optimizer.optimize_by_fusion(model, "bert").model, output)


def four_bits(case: Case, output: Path, accuracy_level: int) -> None:
    """Level 4 rounds the activations to int8, in the same groups; level 1 leaves them in f32."""
    quantizer = MatMulNBitsQuantizer(
        onnx.load(preprocessed(case)),
        block_size=DECODING_GROUP,
        is_symmetric=True,
        accuracy_level=accuracy_level,
    )
    quantizer.process()
    onnx.save(quantizer.model.model, output)


RECIPES: dict[str, Callable[[Case, Path], None]] = {
    "static": partial(static, setup=peer.Setup.DEFAULT_OPS),
    "static-operands": partial(static, setup=peer.Setup.MATMUL_OPERANDS),
    "dynamic": dynamic,
    "fused-dynamic": fused_dynamic,
    "nbits-level-1": partial(four_bits, accuracy_level=1),
    "nbits-level-4": partial(four_bits, accuracy_level=4),
}
WORTH_TRYING = {
    Kind.CONVOLUTIONS: ["static"],
    Kind.TRANSFORMER: ["dynamic", "fused-dynamic"],
    Kind.MATMUL: ["static", "static-operands", "dynamic"],
    Kind.DYNAMIC: ["dynamic", "fused-dynamic"],
    Kind.DECODING: ["nbits-level-1", "nbits-level-4"],
}


def model(case: Case, recipe: str) -> Path:
    return cached(folder(case) / f"{recipe}.onnx", partial(RECIPES[recipe], case))


def setups(case: Case) -> list[Setup]:
    def command(recipe: str, threads: int) -> Command:
        return python_worker("ort_worker", case, model(case, recipe), threads)

    return [Setup(recipe, partial(command, recipe)) for recipe in WORTH_TRYING[case.kind]]
