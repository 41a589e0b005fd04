"""Runs a model in ONNX Runtime, with its arguments and result bound once."""

from collections.abc import Callable
from functools import partial

import onnxruntime

from speed.serve import Job, seconds, serve


def load(job: Job) -> Callable[[], float]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = job.threads
    session = onnxruntime.InferenceSession(job.model, options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    wrap = onnxruntime.OrtValue.ortvalue_from_numpy
    for argument, array in zip(session.get_inputs(), job.inputs, strict=True):
        binding.bind_ortvalue_input(argument.name, wrap(array))
    binding.bind_ortvalue_output(session.get_outputs()[0].name, wrap(job.output))
    return partial(seconds, session.run_with_iobinding, binding, onnxruntime.RunOptions())


if __name__ == "__main__":
    serve(load)
