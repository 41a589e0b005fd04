"""Exports a timm or Hugging Face model as MLIR and ONNX, with samples and PyTorch's outputs."""

import argparse
import random
import shutil
from pathlib import Path
from typing import get_args

import numpy as np
import torch

import frontend
import pretrained
import samples
from layout import Export, Form

SAMPLES = 128
# A causal LM gives a vocabulary of logits per token: 26 MB a sample for GPT-2.
CAUSAL_LM_EVALUATION_SAMPLES = 8


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive number, got {text}")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="timm/NAME, or a Hugging Face model's name or folder")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--form",
        choices=get_args(Form),
        default="linalg",
        help="onnx gives linalg too, but imported from the ONNX file (default: %(default)s)",
    )
    parser.add_argument("--dynamic-batch", action="store_true", help="default: a batch of one")
    parser.add_argument(
        "--calibration-samples", type=positive, default=SAMPLES, help="default: %(default)s"
    )
    parser.add_argument(
        "--evaluation-samples",
        type=positive,
        help=f"default: {SAMPLES}, or {CAUSAL_LM_EVALUATION_SAMPLES} for a causal LM",
    )
    parser.add_argument(
        "--text",
        type=Path,
        metavar="FILE",
        help="one sample per line (default: paragraphs of Python's language reference)",
    )
    parser.add_argument(
        "--tokens",
        type=positive,
        default=128,
        help="cut or pad text to this length (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0, help="picks the samples")
    return parser.parse_args()


def draw_inputs(model: pretrained.Pretrained, args: argparse.Namespace) -> list[torch.Tensor]:
    """The calibration samples and then the evaluation samples, as one tensor per argument."""
    causal = model.kind is pretrained.Kind.CAUSAL_LM
    evaluation = args.evaluation_samples or (CAUSAL_LM_EVALUATION_SAMPLES if causal else SAMPLES)
    count = args.calibration_samples + evaluation
    rng = random.Random(args.seed)
    if model.kind is pretrained.Kind.IMAGE:
        return model.preprocess(samples.crops(count, rng))
    lines = args.text.read_text("utf-8").splitlines() if args.text else samples.python_reference()
    return model.preprocess(samples.choose_lines(lines, count, rng))


def main() -> None:
    args = parse_arguments()
    model = pretrained.load(args.model, args.tokens)
    inputs = draw_inputs(model, args)
    calibration = [argument[: args.calibration_samples] for argument in inputs]
    evaluation = [argument[args.calibration_samples :] for argument in inputs]

    export = Export(args.output)
    export.folder.mkdir(parents=True, exist_ok=True)
    # An earlier export here may have had more arguments.
    for stale in [export.reference, *export.inputs("calibration"), *export.inputs("evaluation")]:
        stale.unlink(missing_ok=True)
    shutil.rmtree(export.peer, ignore_errors=True)
    for argument in range(len(inputs)):
        np.save(export.input("calibration", argument), calibration[argument].numpy())
        np.save(export.input("evaluation", argument), evaluation[argument].numpy())

    batches = list(zip(*(argument.split(1) for argument in evaluation), strict=True))
    program = frontend.trace(model.module, batches[0], dynamic_batch=args.dynamic_batch)
    torch.onnx.export(program, f=export.onnx, external_data=False, verbose=False)
    if args.form == "onnx":
        frontend.import_onnx(export.onnx, export.mlir)
    else:
        frontend.write_mlir(program, export.mlir, tosa=args.form == "tosa")
    with torch.no_grad():
        outputs = torch.cat([model.module(*batch) for batch in batches])
    np.save(export.reference, outputs.numpy())


if __name__ == "__main__":
    main()
