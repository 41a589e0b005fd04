"""Runs a model in OpenVINO, with its arguments and result bound once."""

from collections.abc import Callable

import openvino

from speed.serve import Job, serve


def load(job: Job) -> Callable[[], float]:
    config = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": job.threads,
        # The harness pins every engine's threads alike.
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_PRECISION_HINT": job.options["precision"],
    }
    core = openvino.Core()
    model: str | openvino.Model = job.model
    if job.options["fix_shapes"]:
        fixed = core.read_model(model)
        fixed.reshape({index: list(array.shape) for index, array in enumerate(job.inputs)})
        model = fixed
    request = core.compile_model(model, "CPU", config).create_infer_request()
    for index, array in enumerate(job.inputs):
        request.set_input_tensor(index, openvino.Tensor(array, shared_memory=True))
    request.set_output_tensor(openvino.Tensor(job.output, shared_memory=True))

    def call() -> float:
        request.infer(share_outputs=True)
        # OpenVINO's own clock, which leaves out its Python wrapper.
        return float(request.latency) / 1000

    return call


if __name__ == "__main__":
    serve(load)
