"""Exports a small JAX model with random weights as StableHLO, with samples and JAX's outputs."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from layout import Array, Export

SAMPLES = 32

Function = Callable[[jax.Array], jax.Array]


def weight(rng: np.random.Generator, *shape: int) -> Array:
    """Scaled so that a layer keeps the size of its input."""
    return (rng.normal(size=shape) / math.sqrt(math.prod(shape[:-1]))).astype(np.float32)


def dense(rng: np.random.Generator, name: str, inputs: int, outputs: int) -> Function:
    kernel, bias = weight(rng, inputs, outputs), weight(rng, outputs) / 10
    layer: Function = jax.named_call(lambda x: x @ kernel + bias, name=name)
    return layer


def conv(rng: np.random.Generator, name: str, inputs: int, outputs: int, stride: int) -> Function:
    kernel, bias = weight(rng, 3, 3, inputs, outputs), weight(rng, outputs) / 10

    def apply(x: jax.Array) -> jax.Array:
        layout = "NHWC", "HWIO", "NHWC"
        y = jax.lax.conv_general_dilated(x, kernel, [stride] * 2, "SAME", dimension_numbers=layout)
        return y + bias

    layer: Function = jax.named_call(apply, name=name)
    return layer


def cnn(rng: np.random.Generator) -> tuple[Function, tuple[int, ...]]:
    stem, body = conv(rng, "stem", 3, 32, stride=2), conv(rng, "body", 32, 32, stride=1)
    head = dense(rng, "head", 32, 10)

    def forward(x: jax.Array) -> jax.Array:
        x = jax.nn.relu(stem(x))
        x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        return head(jax.nn.relu(x + body(x)).mean((1, 2)))

    return forward, (32, 32, 3)


def attention(rng: np.random.Generator) -> tuple[Function, tuple[int, ...]]:
    tokens, heads, width = 16, 4, 64
    projections = [dense(rng, name, width, width) for name in ("query", "key", "value")]
    output = dense(rng, "output", width, width)
    up, down = dense(rng, "up", width, 4 * width), dense(rng, "down", 4 * width, width)

    def forward(x: jax.Array) -> jax.Array:
        normed = jax.nn.standardize(x)
        q, k, v = (layer(normed).reshape(1, tokens, heads, -1) for layer in projections)
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / math.sqrt(width // heads)
        x += output(jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v).reshape(x.shape))
        return x + down(jax.nn.gelu(up(jax.nn.standardize(x))))

    return forward, (tokens, width)


def main() -> None:
    models = {"cnn": cnn, "attention": attention}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=models)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    args = parser.parse_args()
    export, rng = Export(args.output), np.random.default_rng(0)
    export.folder.mkdir(parents=True, exist_ok=True)

    # Locations then hold the names of the layers, and no paths of this machine.
    jax.config.update("jax_traceback_in_locations_limit", 0)
    function, shape = models[args.model](rng)
    forward = jax.jit(function)
    calibration, evaluation = rng.normal(size=(2, SAMPLES, *shape)).astype(np.float32)
    exported = jax.export.export(forward)(evaluation[:1])
    (export.folder / "stablehlo.mlir").write_text(exported.mlir_module())
    np.save(export.input("calibration", 0), calibration)
    np.save(export.input("evaluation", 0), evaluation)
    np.save(export.reference, np.concatenate([forward(x[np.newaxis]) for x in evaluation]))


if __name__ == "__main__":
    main()
