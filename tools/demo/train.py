"""Trains the demo's classifier on Fashion-MNIST, and writes the model and its samples."""

import argparse
import gzip
import sys
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "models"))
import fashion_mnist
from frontend import trace, write_mlir
from layout import Export

EPOCHS = 5
BATCH = 128


def conv_norm(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    """ResNet's basic block."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_norm(inputs, outputs, stride=stride), nn.ReLU(), conv_norm(outputs, outputs)
        )
        same_shape = inputs == outputs and stride == 1
        self.shortcut = nn.Identity() if same_shape else conv_norm(inputs, outputs, 1, stride)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.body(x) + self.shortcut(x))


def build_network() -> nn.Module:
    return nn.Sequential(
        conv_norm(1, 16),
        nn.ReLU(),
        nn.MaxPool2d(2),
        Residual(16, 16, stride=1),
        Residual(16, 32, stride=2),
        conv_norm(32, 48),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(48, 10),
    )


def read_split(
    data: Path, split: Literal["train", "t10k"]
) -> tuple[NDArray[np.float16], NDArray[np.uint8]]:
    pixels, labels = fashion_mnist.read(split, data)
    # Over 256, not 255: float16 then holds each pixel exactly.
    return (pixels[:, None] / np.float16(256)).astype(np.float16), labels


def train(network: nn.Module, images: NDArray[np.float16], labels: NDArray[np.uint8]) -> None:
    x, y = torch.tensor(images).float(), torch.tensor(labels).long()
    steps = len(x) // BATCH
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=EPOCHS * steps)
    # Channels-last trains faster on a CPU. The export is in PyTorch's usual layout.
    network.to(memory_format=torch.channels_last).train()
    for epoch in range(1, EPOCHS + 1):
        total = 0.0
        for batch in torch.randperm(len(x)).split(BATCH)[:steps]:
            loss = nn.functional.cross_entropy(network(x[batch]), y[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / steps:.4f}", flush=True)
    network.to(memory_format=torch.contiguous_format).eval()


def save_compressed(path: Path, images: NDArray[np.float16]) -> None:
    # With no time stamp, the same images give the same file.
    with gzip.GzipFile(path, "wb", mtime=0) as file:
        np.save(file, images)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        default=fashion_mnist.FOLDER,
        help="the folder of IDX files (default: %(default)s)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(__file__).parent, help="default: beside this file"
    )
    parser.add_argument("--calibration-samples", type=int, default=128)
    parser.add_argument("--evaluation-samples", type=int, default=1000)
    parser.add_argument(
        "--for-checks", action="store_true", help="write the files that tools/models reads"
    )
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(0)
    # The thread count changes the order of sums, and so the weights.
    torch.set_num_threads(1)
    train_images, train_labels = read_split(args.data, "train")
    test_images, test_labels = read_split(args.data, "t10k")
    network = build_network()
    train(network, train_images, train_labels)

    x = torch.tensor(test_images).float()
    with torch.no_grad():
        logits = torch.cat([network(batch) for batch in x.split(BATCH)])
    correct = logits.argmax(1).numpy() == test_labels
    print(f"{sum(parameter.numel() for parameter in network.parameters())} parameters")
    print(f"accuracy: {correct.mean():.2%} on all {len(correct)} test images")
    count = args.evaluation_samples
    print(f"accuracy: {correct[:count].mean():.2%} on the first {count}")

    export, program = Export(args.output), trace(network, [x[:1]])
    calibration = train_images[: args.calibration_samples]
    write_mlir(program, export.mlir)
    np.save(export.labels, test_labels[:count].astype(np.int64))
    if args.for_checks:
        torch.onnx.export(program, f=export.onnx, external_data=False, verbose=False)
        np.save(export.input("calibration", 0), calibration.astype(np.float32))
        np.save(export.input("evaluation", 0), x[:count].numpy())
        np.save(export.reference, logits[:count].numpy())
    else:
        save_compressed(args.output / "calibration.npy.gz", calibration)
        save_compressed(args.output / "test.npy.gz", test_images[:count])


if __name__ == "__main__":
    main()
