"""ONNX Runtime, the peer that our accuracy and speed are judged against."""

import enum
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

from layout import Array, Export

# Beside u8 activations, unsigned weights select kernels that widen first.
# Signed ones select `vpmaddubsw`, which is faster but can saturate on a CPU without VNNI.
EXACT = quantization.QuantType.QUInt8
FAST = quantization.QuantType.QInt8

Feed = dict[str, Array]


class Setup(enum.Enum):
    DEFAULT_OPS = "default ops"
    # Quantizing every op ruins a transformer. The peer does far better when it quantizes
    # only the operands of the products, and leaves their results in float.
    MATMUL_OPERANDS = "matmul operands only"


def feeds(names: Sequence[str], inputs: Sequence[Path]) -> Iterator[Feed]:
    """Yields the samples one at a time."""
    for sample in zip(*(np.load(path) for path in inputs), strict=True):
        yield {name: value[np.newaxis] for name, value in zip(names, sample, strict=True)}


class Reader(quantization.CalibrationDataReader):
    def __init__(self, samples: Iterator[Feed]) -> None:
        self.samples = samples

    def get_next(self) -> Feed | None:
        return next(self.samples, None)


def preprocess(model: Path, output: Path) -> None:
    """The shape inference and folding that the peer asks for before it quantizes."""
    quantization.quant_pre_process(model, output)


def quantize(
    model: Path,
    calibration: Sequence[Path],
    weight_type: quantization.QuantType,
    setup: Setup,
    output: Path,
) -> None:
    """Static MinMax, with u8 activations per tensor and weights per channel."""
    names = [argument.name for argument in onnx.load(model).graph.input]
    operands_only = setup is Setup.MATMUL_OPERANDS
    float_results = ["Gemm", "MatMul"] if operands_only else []
    quantization.quantize_static(
        model,
        output,
        Reader(feeds(names, calibration)),
        quant_format=quantization.QuantFormat.QDQ,
        op_types_to_quantize=["Conv", "Gemm", "MatMul"] if operands_only else None,
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        weight_type=weight_type,
        calibrate_method=quantization.CalibrationMethod.MinMax,
        extra_options={"OpTypesToExcludeOutputQuantization": float_results},
    )


class Session:
    """A model on one thread, with every graph optimization on or with none."""

    def __init__(self, model: Path, *, optimize: bool = True) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        levels = onnxruntime.GraphOptimizationLevel
        options.graph_optimization_level = (
            levels.ORT_ENABLE_ALL if optimize else levels.ORT_DISABLE_ALL
        )
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.names = [argument.name for argument in self.session.get_inputs()]

    def run(self, inputs: Sequence[Path]) -> Array:
        outputs = [self.session.run(None, feed)[0] for feed in feeds(self.names, inputs)]
        return np.concatenate(outputs)


def session_for_accuracy(model: Path) -> Session:
    """The peer's optimizer fails on the DistilBERT that it quantized itself."""
    try:
        return Session(model)
    except Fail as failure:
        print(f"note: running ONNX Runtime unoptimized, after: {failure}", file=sys.stderr)
        return Session(model, optimize=False)


def exact_outputs(export: Export, setups: Sequence[Setup]) -> dict[Setup, Array]:
    """The u8 x u8 models' outputs on the evaluation samples, computed once for each export."""
    export.peer.mkdir(exist_ok=True)
    paths = {
        setup: export.peer / f"{setup.name.lower()}-{onnxruntime.__version__}.npy"
        for setup in setups
    }
    with tempfile.TemporaryDirectory(dir=export.peer) as folder:
        prepared, exact, outputs = (Path(folder, n) for n in ("in.onnx", "out.onnx", "out.npy"))
        for setup, path in paths.items():
            if path.exists():
                continue
            if not prepared.exists():
                preprocess(export.onnx, prepared)
            quantize(prepared, export.inputs("calibration"), EXACT, setup, exact)
            np.save(outputs, session_for_accuracy(exact).run(export.inputs("evaluation")))
            outputs.rename(path)
    return {setup: np.load(path, mmap_mode="r") for setup, path in paths.items()}
