"""ONNX Runtime, the peer that our accuracy and speed are judged against."""

import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

from layout import Array

# Beside u8 activations, unsigned weights select kernels that widen first.
# Signed ones select `vpmaddubsw`, which is faster but can saturate on a CPU without VNNI.
EXACT = quantization.QuantType.QUInt8
FAST = quantization.QuantType.QInt8

Feed = dict[str, Array]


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
    model: Path, calibration: Sequence[Path], weight_type: quantization.QuantType, output: Path
) -> None:
    """Static MinMax, with u8 activations per tensor and weights per channel."""
    graph = onnx.load(model).graph
    # Quantizing every op ruins a transformer. The peer does far better (15 dB on MiniLM, not 0)
    # when it quantizes only the operands of the products, and leaves their results in float.
    has_attention = any(node.op_type == "Softmax" for node in graph.node)
    products = ["Conv", "Gemm", "MatMul"]
    float_results = ["Gemm", "MatMul"] if has_attention else []
    quantization.quantize_static(
        model,
        output,
        Reader(feeds([argument.name for argument in graph.input], calibration)),
        quant_format=quantization.QuantFormat.QDQ,
        op_types_to_quantize=products if has_attention else None,
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        weight_type=weight_type,
        calibrate_method=quantization.CalibrationMethod.MinMax,
        extra_options={"OpTypesToExcludeOutputQuantization": float_results},
    )


class Session:
    """A model on one thread, with every graph optimization on."""

    def __init__(self, model: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.names = [argument.name for argument in self.session.get_inputs()]

    def run(self, inputs: Sequence[Path]) -> Array:
        outputs = [self.session.run(None, feed)[0] for feed in feeds(self.names, inputs)]
        return np.concatenate(outputs)

    def latency_ms(self, inputs: Sequence[Path], repeat: int) -> float:
        """The median time of the first sample, after a run to warm up."""
        feed = next(feeds(self.names, inputs))
        self.session.run(None, feed)
        times = []
        for _ in range(repeat):
            start = time.perf_counter()
            self.session.run(None, feed)
            times.append(time.perf_counter() - start)
        return 1000 * statistics.median(times)
