"""Sums of products in any layout, for a `Graph`."""

from collections.abc import Sequence

import numpy as np

from support import reference
from support.function import Value, affine_maps, typed
from support.graph import Graph, Tensor, range_of

MULTIPLY_ADD = "%p = arith.mulf %a, %b : f32\n    %r = arith.addf %c, %p : f32"
# An activation, or a constant.
Factor = Tensor | np.ndarray


def _factor(g: Graph, x: Factor, axes: str, summed: str) -> tuple[Value, np.ndarray, np.ndarray]:
    """The value, in float and rounded. A constant has one scale per sum that it takes part in."""
    if isinstance(x, Tensor):
        return x.value, x.real, x.rounded
    others = tuple(axis for axis, letter in enumerate(axes) if letter in summed)
    scales = np.abs(x).max(axis=others, keepdims=True).astype(np.float64) / 127
    return g.function.constant(x), x, np.rint(x / scales) * scales


def _accumulator(g: Graph, real: np.ndarray, axes: str, bias: Factor | None, channel: str) -> tuple:
    """The initial value, and what it adds in float and rounded."""
    f = g.function
    if bias is None:
        return f.fill(g.shape(real), 0), 0, 0
    is_input = isinstance(bias, Tensor)
    value, *forms = (
        (bias.value, bias.real, bias.rounded) if is_input else (f.constant(bias), bias, bias)
    )
    spread = [
        size if letter in channel else 1 for letter, size in zip(axes, real.shape, strict=True)
    ]
    out = f.broadcast(value, g.shape(real), [axes.index(letter) for letter in channel])
    return out, *(form.reshape(spread) for form in forms)


def einsum(
    g: Graph, op: str, formula: str, x: Factor, y: Factor, bias: Factor | None = None
) -> Tensor:
    """`op` is a linalg op. A trailing "*" spells out the maps of a named one."""
    f = g.function
    lhs, rhs, result = formula.replace("->", ",").split(",")
    summed = "".join(set(lhs + rhs) - set(result))
    values, reals, roundeds = zip(
        _factor(g, x, lhs, summed), _factor(g, y, rhs, summed), strict=True
    )
    real = np.asarray(np.einsum(formula, *reals))
    out, real_bias, rounded_bias = _accumulator(g, real, result, bias, result[-1:])
    real = real + real_bias
    maps, range_ = [", ".join(axes) for axes in (lhs, rhs, result)], range_of(real)
    if op == "generic":
        value = f.generic(maps, values, out, MULTIPLY_ADD, range_)
    elif op.endswith("*"):
        head = f"linalg.{op[:-1]} indexing_maps = {affine_maps(maps)} {f.attributes(range_)}"
        value = f.op(out.shape, f"{head} ins({typed(values)}) outs({typed([out])}) ->")
    else:
        value = f.named(op, values, out, range_)
    return Tensor(value, real, np.einsum(formula, *roundeds) + rounded_bias, range_)


def convolve(
    g: Graph,
    op: str,
    formula: str,
    x: Tensor,
    weights: Factor,
    strides: Sequence[int],
    dilations: Sequence[int],
    bias: Factor | None = None,
) -> Tensor:
    """In `formula`, the axes d, h and w of the weights slide over those of `x`."""
    f = g.function
    image, kernel, result = formula.replace("->", ",").split(",")
    sliding = [letter for letter in image if letter in "dhw"]
    taps = "".join(letter.upper() if letter in sliding else letter for letter in kernel)
    w, real_w, rounded_w = _factor(g, weights, taps, "".join(set(taps) - set(result)))
    steps = dict(zip(sliding, zip(strides, dilations, strict=True), strict=True))

    def compute(values: np.ndarray, filters: np.ndarray) -> np.ndarray:
        for letter, (stride, dilation) in steps.items():
            axis, span = (
                image.index(letter),
                (filters.shape[kernel.index(letter)] - 1) * dilation + 1,
            )
            windows = np.lib.stride_tricks.sliding_window_view(values, span, axis)[..., ::dilation]
            values = windows.take(range(0, windows.shape[axis], stride), axis)
        return np.einsum(f"{image}{''.join(sliding).upper()},{taps}->{result}", values, filters)

    real = compute(x.real, real_w)
    channel = "".join(letter for letter in result if letter in taps)
    out, real_bias, rounded_bias = _accumulator(g, real, result, bias, channel)
    real = real + real_bias
    if op == "generic":
        reads = [f"{a} * {steps[a][0]} + k{a} * {steps[a][1]}" if a in steps else a for a in image]
        maps = [reads, [f"k{a}" if a in steps else a for a in kernel], result]
        value = f.generic(
            [", ".join(m) for m in maps], [x.value, w], out, MULTIPLY_ADD, range_of(real)
        )
    else:
        attributes = (
            f"{name} = dense<{list(values)}> : vector<{len(values)}xi64>"
            for name, values in [("strides", strides), ("dilations", dilations)]
        )
        value = f.named(op, [x.value, w], out, range_of(real), *attributes)
    return Tensor(value, real, compute(x.rounded, rounded_w) + rounded_bias, range_of(real))


def transposed_conv(
    g: Graph,
    x: Tensor,
    weights: np.ndarray,
    bias: np.ndarray,
    stride: int,
    padding: int,
    extra: int,
) -> Tensor:
    """NCHW by (C, F, K, K), as torch-mlir spells it: a flipped filter over a spread input."""
    f, (depth, filters, size, _) = g.function, weights.shape

    def compute(images: np.ndarray, w: np.ndarray) -> np.ndarray:
        height, width = ((n - 1) * stride + 1 for n in images.shape[2:])
        full = np.zeros((len(images), filters, height + size - 1 + extra, width + size - 1 + extra))
        for i, j in np.ndindex(size, size):
            part = np.einsum("nchw,cf->nfhw", images, w[:, :, i, j])
            full[:, :, i : i + height : stride, j : j + width : stride] += part
        inner = slice(padding, -padding or None)
        return full[:, :, inner, inner] + bias[:, None, None]

    real, source = compute(x.real, weights), f.constant(weights)
    last = f.emit(f"arith.constant {size - 1} : index")
    lines = [f"%i{axis} = linalg.index {axis} : index" for axis in range(4)]
    lines += [f"%j{axis} = arith.subi {last}, %i{axis} : index" for axis in (2, 3)]
    lines += [f"%r = tensor.extract {source.name}[%i1, %i0, %j2, %j3] : {source.type}"]
    out = f.fill((filters, depth, size, size), 0)
    flipped = f.generic(["f, c, h, w"], [], out, "\n    ".join(lines), None)

    shape, margin = g.shape(real), size - 1 - padding
    zeros = f.fill((shape[0], depth, *(n + size - 1 for n in shape[2:])), 0)
    place = f"[0, 0, {margin}, {margin}] [{f.list_sizes(x.value.shape)}] [1, 1, {stride}, {stride}]"
    insert = f"tensor.insert_slice {x.value.name} into {zeros.name}{place} : {x.value.type} into"
    ins, out = [f.op(zeros.shape, insert), flipped], f.broadcast(f.constant(bias), shape, [1])
    value = f.named("conv_2d_nchw_fchw", ins, out, range_of(real))
    rounded = reference.snap_weights(weights.swapaxes(0, 1)).swapaxes(0, 1)
    return Tensor(value, real, compute(x.rounded, rounded), range_of(real))
