"""Runs a model in IREE, with its arguments already on the device."""

from collections.abc import Callable

import numpy as np
from iree import runtime

from speed.serve import Job, seconds, serve


def load(job: Job) -> Callable[[], float]:
    runtime.flags.parse_flags(f"--task_topology_group_count={job.threads}")
    config = runtime.Config("local-sync" if job.threads == 1 else "local-task")
    module = runtime.VmModule.mmap(config.vm_instance, job.model)
    (name,) = (n for n in module.function_names if not n.startswith("__") and "$" not in n)
    function = runtime.load_vm_module(module, config)[name]

    def call() -> float:
        # The wrapper's own call would time its copies and conversions too.
        arguments, results = runtime.VmVariantList(len(job.inputs)), runtime.VmVariantList(1)
        for array in job.inputs:
            arguments.push_ref(runtime.asdevicearray(config.device, array)._buffer_view)
        elapsed = seconds(function._invoke, arguments, results)
        view = results.get_as_object(0, runtime.HalBufferView)
        np.copyto(job.output, runtime.DeviceArray(config.device, view).to_host())
        return elapsed

    return call


if __name__ == "__main__":
    serve(load)
