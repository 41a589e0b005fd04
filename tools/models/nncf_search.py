"""Runs NNCF's accuracy-aware quantization, as a process that can be given a time limit."""

import argparse
import json
import logging
import time
from collections.abc import Iterable
from pathlib import Path

import nncf
import numpy as np
import openvino

import peer
from speed import openvino_setups

Labelled = tuple[peer.Feed, int]


def validate(
    model: openvino.CompiledModel, samples: Iterable[Labelled]
) -> tuple[float, list[float]]:
    """The score of each sample spares NNCF a second pass.

    Not the logits: with those, NNCF 3.4 first reverts the layers that help least.
    """
    request = model.create_infer_request()
    hits = [float(request.infer(feed)[0].argmax() == label) for feed, label in samples]
    return sum(hits) / len(hits), hits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an ONNX file")
    parser.add_argument("--calibration", type=Path, nargs="+", required=True)
    parser.add_argument("--tuning", type=Path, nargs="+", required=True)
    parser.add_argument("--labels", type=Path, required=True)
    parser.add_argument("--max-drop", type=float, required=True, metavar="POINTS")
    parser.add_argument("--transformer", action="store_true")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="an XML file; a JSON file gets the times"
    )
    args = parser.parse_args()
    nncf.set_log_level(logging.INFO)

    # Only now, so that Python's imports do not count against the peer.
    wall, cpu = time.perf_counter(), time.process_time()
    model = openvino.Core().read_model(args.model)
    names = [argument.any_name for argument in model.inputs]
    calibration = list(peer.feeds(names, args.calibration))
    tuning = list(zip(peer.feeds(names, args.tuning), np.load(args.labels), strict=True))
    quantized = nncf.quantize_with_accuracy_control(
        model,
        nncf.Dataset(calibration),
        nncf.Dataset(tuning, lambda sample: sample[0]),
        validate,
        # A drop of just the limit comes out a rounding error above it.
        max_drop=args.max_drop / 100 + 1e-9,
        drop_type=nncf.DropType.ABSOLUTE,
        preset=openvino_setups.ASYMMETRIC,
        subset_size=len(calibration),
        model_type=openvino_setups.TRANSFORMER if args.transformer else None,
        advanced_quantization_parameters=openvino_setups.full_width_weights(),
    )
    openvino.save_model(quantized, args.output, compress_to_fp16=False)
    times = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    args.output.with_suffix(".json").write_text(json.dumps(times))


if __name__ == "__main__":
    main()
