# RUN: %python-test
"""Each residual stream takes the layout that its layers want, whatever transposes lead to it."""

import numpy as np

from support import paths, tools
from support.checks import count_ops, sqnr
from support.composites import binary, constant, norm
from support.graph import Graph, Tensor
from support.movement import concat
from support.reference import Window

WIDTH = 128
POINT = Window((1, 1))


def blocks(g: Graph, x: Tensor) -> Tensor:
    """Two pre-norm blocks, each with an outlier channel."""
    for _ in range(2):
        gain, weights = np.ones(WIDTH), g.weights(WIDTH, WIDTH)
        gain[77], weights[:, 77] = 60, weights[:, 77] / 60
        x = binary(g, "addf", x, g.linear(norm(g, x, gain=gain), weights))
    return x


def patches(g: Graph) -> Tensor:
    """As in ViT."""
    x = g.conv(g.sample(1, 3, 3, 5), g.weights(WIDTH, 3, 1, 1), POINT)
    x = g.transpose(g.reshape(x, (1, WIDTH, 15), [[0], [1], [2, 3]]), (0, 2, 1))
    x = concat(g, [constant(g, g.random.normal(size=(1, 1, WIDTH))), x], 1)
    return blocks(g, binary(g, "addf", x, constant(g, g.random.normal(size=(1, 16, WIDTH)))))


def frames(g: Graph) -> Tensor:
    """As in speech models, where features arrive channels first."""
    return blocks(g, g.transpose(g.sample(1, WIDTH, 9), (0, 2, 1)))


def tokens_to_image(g: Graph) -> Tensor:
    x = g.transpose(blocks(g, g.sample(1, 15, WIDTH)), (0, 2, 1))
    x = g.reshape(x, (1, WIDTH, 3, 5), [[0], [1], [2, 3]])
    return g.conv(x, g.weights(8, WIDTH, 1, 1), POINT)


def channels_first(g: Graph) -> Tensor:
    """As in ConvNeXt. One linear layer at the end does not outvote the convolutions."""
    x = g.conv(g.sample(1, 3, 4, 6), g.weights(16, 3, 1, 1), POINT)
    for _ in range(2):
        x = binary(g, "addf", x, g.conv(norm(g, x, axis=1), g.weights(16, 16, 1, 1), POINT))
    return g.linear(g.reshape(x, (64, 6), [[0, 1, 2], [3]]), g.weights(5, 6))


# Only the transposes at the model's edges remain. Each split appends channels with a gather.
for build, transposes, splits in [
    (patches, 1, 2),
    (frames, 1, 2),
    (tokens_to_image, 1, 2),
    (channels_first, 2, 0),
]:
    g, name = Graph(seed=1, stats=False), build.__name__
    expected = build(g)
    g.output(name, expected)
    model = tools.calibrate(tools.write(f"{name}.mlir", g.text()), g.inputs)
    (actual,) = paths.run_everywhere(model, g.inputs, [name])
    assert sqnr(actual, expected.real) > 29, (name, sqnr(actual, expected.real))
    counts = [count_ops(model.stem, "quant", f"minmax.{op}") for op in ("transpose", "gather")]
    assert counts == [transposes, splits], (name, counts)
    assert count_ops(model.stem, "quant", "minmax.norm") == 2, name
